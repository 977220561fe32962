package onnx

import (
	"encoding/binary"

	"github.com/x/apcn/internal/wire"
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
type message = wire.Message

// Each function below returns the message of onnx.proto that it is named after.

func modelProto(graph message, metadata ...message) message {
	return message{}.Int(1, irVersion).Text(2, "github.com/x/apcn").Nest(7, graph).Nest(8, message{}.Int(2, opset)).Nest(14, metadata...)
}

func stringEntryProto(key, value string) message { return message{}.Text(1, key).Text(2, value) }

func graphProto(name string, nodes, constants []message, input, output message) message {
	return message{}.Nest(1, nodes...).Text(2, name).Nest(5, constants...).Nest(11, input).Nest(12, output)
}

// valueInfoProto describes a float32 batch, (N, shape…).
func valueInfoProto(name, about string, shape ...int) message {
	dims := message{}.Nest(1, message{}.Text(2, "N"))
	for _, size := range shape {
		dims = dims.Nest(1, message{}.Int(1, size))
	}
	return message{}.Text(1, name).Nest(2, message{}.Nest(1, message{}.Int(1, float32Type).Nest(2, dims))).Text(3, about)
}

func tensorProto[T float32 | int64](name string, elements int, shape []int, values []T) message {
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // it takes any T
	return message{}.Int(1, shape...).Int(2, elements).Text(8, name).Nest(9, raw)
}

func nodeProto(operator string, inputs, outputs []string, attributes []message) message {
	return message{}.Text(1, inputs...).Text(2, outputs...).Text(4, operator).Nest(5, attributes...)
}

func floatAttribute(name string, v float32) message {
	return message{}.Text(1, name).Float(2, v).Int(20, 1)
}

func intAttribute(name string, v int) message { return message{}.Text(1, name).Int(3, v).Int(20, 2) }

func intsAttribute(name string, v ...int) message {
	return message{}.Text(1, name).Int(8, v...).Int(20, 7)
}
