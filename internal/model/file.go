package model

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/x/apcn/nn"
)

// Format names a kind of model file, and the version of it that this code writes.
type Format struct {
	Name    string
	Version int
}

// Save writes a model's parameters, with its configuration as JSON.
func (f Format) Save(path string, store *nn.Store, config any) error {
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	return store.Save(path, map[string]string{"format": f.Name, "version": strconv.Itoa(f.Version), "config": string(text)})
}

// Decode reads a model file into config, and returns its parameters in a sealed store.
func (f Format) Decode(file []byte, config any) (*nn.Store, error) {
	store, meta, err := nn.Load(file, 0)
	if err != nil {
		return nil, err
	}
	if meta["format"] != f.Name {
		return nil, fmt.Errorf("the file's format is %q, want %q", meta["format"], f.Name)
	}
	if version, err := strconv.Atoi(meta["version"]); err != nil || version < 1 || version > f.Version {
		return nil, fmt.Errorf("the file has format version %q, and this library reads up to %d", meta["version"], f.Version)
	}
	decoder := json.NewDecoder(strings.NewReader(meta["config"]))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(config); err != nil {
		return nil, fmt.Errorf("the file's configuration: %w", err)
	}
	store.Seal()
	return store, nil
}

// Open reads a file and decodes it, naming the file in any error.
func Open[M any](path string, decode func([]byte) (M, error)) (m M, err error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return m, err
	}
	if m, err = decode(file); err != nil {
		return m, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Clone returns a copy of a configuration that shares no memory with it.
func Clone[C any](config C) (clone C, err error) {
	text, err := json.Marshal(config)
	if err != nil {
		return clone, fmt.Errorf("the configuration: %w", err)
	}
	err = json.Unmarshal(text, &clone)
	return clone, err
}
