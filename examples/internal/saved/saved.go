// Package saved opens a model file of any of the library's kinds, whatever its name ends in.
package saved

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"github.com/x/apcn"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
)

// Model is the content of a model file. Either APCN or Packed is set.
type Model struct {
	Path string
	// Hash tells the file from others.
	Hash string
	APCN *apcn.Model
	// Packed is an SB-LWTA classifier as an .sbl file.
	Packed []byte
	// Posterior is what Packed was made from, if the file holds that.
	Posterior *sblwta.Model
}

// Open reads a model file.
func Open(path string) (*Model, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := &Model{Path: path, Hash: fmt.Sprintf("%.4x", sha256.Sum256(file))}
	if err := m.decode(file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func (m *Model) decode(file []byte) error {
	if _, err := packed.Load(file); !errors.Is(err, packed.ErrFormat) {
		m.Packed = file
		return err
	}
	_, meta, err := nn.Load(file, 0)
	if err != nil {
		return fmt.Errorf("not an .sbl file, and not a sound .safetensors file: %w", err)
	}
	switch meta["format"] {
	case "sblwta":
		if m.Posterior, err = sblwta.Load(file); err == nil {
			m.Packed, err = m.Posterior.Pack()
		}
	case "apcn-checkpoint":
		err = errors.New("a checkpoint, not a model: the command that made it continues from it, and then saves the model beside it")
	default:
		m.APCN, err = apcn.Load(file)
	}
	return err
}

// WantAPCN returns an error unless the model is an APCN.
func (m *Model) WantAPCN() error {
	if m.APCN == nil {
		return fmt.Errorf("%s holds an SB-LWTA classifier, not an APCN: use it with classify, mnist-compress or cifar10-compress", m.Path)
	}
	return nil
}
