package onnx

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// The versions of ONNX 1.8, which any runtime since 2020 reads.
const (
	irVersion = 7
	opset     = 13
)

// Element types, as in TensorProto.DataType.
const (
	float32Type = 1
	int64Type   = 7
)

// message is an encoded message of onnx.proto. Its methods append a field.
type message []byte

func (m message) int(field protowire.Number, values ...int) message {
	for _, v := range values {
		m = protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
	}
	return m
}

func (m message) float(field protowire.Number, v float32) message {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(v))
}

func (m message) text(field protowire.Number, values ...string) message {
	for _, v := range values {
		m = protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), v)
	}
	return m
}

func (m message) nest(field protowire.Number, values ...message) message {
	for _, v := range values {
		m = protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
	}
	return m
}

// Each function below returns the message of onnx.proto that it is named after.

func modelProto(graph message, metadata ...message) message {
	return message{}.int(1, irVersion).text(2, "github.com/x/apcn").nest(7, graph).nest(8, message{}.int(2, opset)).nest(14, metadata...)
}

func stringEntryProto(key, value string) message { return message{}.text(1, key).text(2, value) }

func graphProto(name string, nodes, constants []message, input, output message) message {
	return message{}.nest(1, nodes...).text(2, name).nest(5, constants...).nest(11, input).nest(12, output)
}

// valueInfoProto describes a float32 batch, (N, shape…).
func valueInfoProto(name, about string, shape ...int) message {
	dims := message{}.nest(1, message{}.text(2, "N"))
	for _, size := range shape {
		dims = dims.nest(1, message{}.int(1, size))
	}
	return message{}.text(1, name).nest(2, message{}.nest(1, message{}.int(1, float32Type).nest(2, dims))).text(3, about)
}

func tensorProto[T float32 | int64](name string, elements int, shape []int, values []T) message {
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // it takes any T
	return message{}.int(1, shape...).int(2, elements).text(8, name).nest(9, raw)
}

func nodeProto(operator string, inputs, outputs []string, attributes []message) message {
	return message{}.text(1, inputs...).text(2, outputs...).text(4, operator).nest(5, attributes...)
}

func floatAttribute(name string, v float32) message {
	return message{}.text(1, name).float(2, v).int(20, 1)
}

func intAttribute(name string, v int) message { return message{}.text(1, name).int(3, v).int(20, 2) }

func intsAttribute(name string, v ...int) message {
	return message{}.text(1, name).int(8, v...).int(20, 7)
}
