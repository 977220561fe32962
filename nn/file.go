package nn

import (
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/tensorfile"
)

// Save writes the parameters and any metadata to a safetensors file, and makes its folder
// if need be. The file is replaced whole or not at all.
func (st *Store) Save(path string, meta map[string]string) error {
	var tensors []tensorfile.Tensor
	for _, p := range st.Params() {
		tensors = append(tensors, tensorfile.Tensor(p))
	}
	return tensorfile.Save(path, tensors, meta)
}

// Load returns a store that holds the tensors of a safetensors file, and the file's metadata.
// A graph that asks for a parameter in another shape gets an error. One that asks for a
// parameter that the file lacks gets a new one, unless [Store.Seal] has been called.
func Load(file []byte, seed uint64) (*Store, map[string]string, error) {
	f, err := tensorfile.Parse(file)
	if err != nil {
		return nil, nil, err
	}
	tensors, err := f.Tensors()
	if err != nil {
		return nil, nil, err
	}
	st := NewStore(seed)
	for _, t := range tensors {
		data := kernel.Alloc(len(t.Data))
		copy(data, t.Data)
		st.index[t.Name], st.params = len(st.params), append(st.params, Param{t.Name, t.Shape, data})
	}
	return st, f.Meta, nil
}

// Seal makes it an error for a graph to ask for a parameter that the store does not have yet.
func (st *Store) Seal() {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.sealed = true
}
