// Package onnx exports a packed classifier for ONNX Runtime and other engines. It links no Gorgonia.
//
//	var network packed.Network
//	err := network.UnmarshalBinary(sbl) // the bytes of an .sbl file
//	file, err := onnx.Export(&network)
//	err = os.WriteFile("model.onnx", file, 0o644)
//
// The model uses only the standard operators of opset 13, in float32.
//
//	input     "images"   (N, Height, Width, Channels), prepared, from 0 to 1
//	output    "logits"   (N, classes)
//	metadata  "classes"  ["0","1",…]
//	          "input"    {"shape":{"height":28,"width":28,"channels":1},"kind":"ink"}
//
// The preprocessing that "input" names is package prep's, and is not part of the graph.
package onnx
