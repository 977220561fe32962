package main

import (
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/x/apcn/bench/internal/harness"
	"github.com/x/apcn/sblwta/onnx"
	"github.com/x/apcn/sblwta/packed"
)

//go:embed peer.py
var script []byte

// peer is a running peer.py. The exported fields are its first line.
type peer struct {
	About  string
	Logits []float32 // of the export, on all images
	Ways   []struct {
		Graph, Settings string
		Batch           int
	}
	dir      string
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
}

// startPeer exports the networks, and has ONNX Runtime prepare to run them on the images.
func startPeer(ctx context.Context, python string, images []float32, networks map[string]*packed.Network) (_ *peer, err error) {
	files := map[string][]byte{"peer.py": script}
	if files["images"], err = binary.Append(nil, binary.LittleEndian, images); err != nil {
		return nil, err
	}
	for name, n := range networks {
		if files[name+".onnx"], err = onnx.Export(n); err != nil {
			return nil, err
		}
	}
	p := &peer{}
	if p.dir, err = os.MkdirTemp("", "apcn-deploy"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.stop()
		}
	}()
	p.cmd = exec.CommandContext(ctx, python, filepath.Join(p.dir, "peer.py"), p.dir, fmt.Sprint(runtime.NumCPU()))
	p.cmd.Env, p.cmd.Stderr = harness.Environment(), os.Stderr
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(p.dir, name), data, 0o600))
	}
	requests, errIn := p.cmd.StdinPipe()
	answers, errOut := p.cmd.StdoutPipe()
	if err := errors.Join(err, errIn, errOut); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	p.requests, p.answers = requests, json.NewDecoder(answers)
	return p, p.read(p)
}

func (p *peer) read(answer any) error {
	if err := p.answers.Decode(answer); err != nil {
		return fmt.Errorf("ONNX Runtime gave no answer: %w", err)
	}
	return nil
}

func (p *peer) stop() {
	if p.requests != nil {
		_ = p.cmd.Process.Kill() // it may have failed, which a read has then reported
		_ = p.cmd.Wait()
	}
	_ = os.RemoveAll(p.dir)
}

// contenders returns all of ONNX Runtime's ways to do a task on a graph.
func (p *peer) contenders(graph string, batch int) (all []*contender) {
	for i, way := range p.Ways {
		if way.Graph != graph || way.Batch != batch {
			continue
		}
		all = append(all, &contender{settings: way.Settings, turn: func(seconds float64) (mean float64, err error) {
			if _, err := fmt.Fprintln(p.requests, i, seconds); err != nil {
				return 0, fmt.Errorf("ONNX Runtime has stopped: %w", err)
			}
			err = p.read(&mean)
			return mean, err
		}})
	}
	return all
}
