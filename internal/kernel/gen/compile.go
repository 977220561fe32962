package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

// expr is a node of a formula's expression graph. Equal expressions are one node.
type expr struct {
	op   string
	args [4]*expr
	n    uint32 // a constant's bits, an operand's number, or a shift
}

func (e *expr) operands() []*expr {
	return slices.DeleteFunc(slices.Clone(e.args[:]), func(a *expr) bool { return a == nil })
}

// kernel is a compiled formula.
type kernel struct {
	name, doc                 string
	inputs, settings, outputs []string
	perRow                    []bool // for each input
	results                   []*expr
}

type compiler struct {
	fset  *token.FileSet
	info  *types.Info
	funcs map[string]*ast.FuncDecl
	nodes map[expr]*expr
}

type scope map[string]*expr

// compile reads the package in dir and returns its exported functions, sorted by name.
func compile(dir string) ([]kernel, error) {
	c := &compiler{
		fset:  token.NewFileSet(),
		info:  &types.Info{Types: map[ast.Expr]types.TypeAndValue{}},
		funcs: map[string]*ast.FuncDecl{},
		nodes: map[expr]*expr{},
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(c.fset, path, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok {
				c.funcs[f.Name.Name] = f
			}
		}
	}
	if _, err := (&types.Config{Importer: importer.Default()}).Check(dir, c.fset, files, c.info); err != nil {
		return nil, err
	}
	var kernels []kernel
	for _, name := range slices.Sorted(maps.Keys(c.funcs)) {
		if ast.IsExported(name) {
			kernels = append(kernels, c.kernel(c.funcs[name]))
		}
	}
	return kernels, nil
}

func (c *compiler) kernel(f *ast.FuncDecl) kernel {
	k := kernel{name: f.Name.Name, doc: f.Doc.Text(), outputs: names(f.Type.Results)}
	var args []*expr
	for _, field := range f.Type.Params.List {
		kind := types.ExprString(field.Type)
		for _, name := range field.Names {
			if kind == "Setting" {
				args = append(args, c.node("setting", uint32(len(k.settings))))
				k.settings = append(k.settings, name.Name)
				continue
			}
			op := map[string]string{"float32": "load", "PerRow": "row"}[kind]
			args = append(args, c.node(op, uint32(len(k.inputs))))
			k.inputs, k.perRow = append(k.inputs, name.Name), append(k.perRow, op == "row")
		}
	}
	k.results = c.inline(f, args)
	return k
}

func names(fields *ast.FieldList) (all []string) {
	for _, field := range fields.List {
		for _, name := range field.Names {
			all = append(all, name.Name)
		}
	}
	return all
}

func (c *compiler) node(op string, n uint32, args ...*expr) *expr {
	e := expr{op: op, n: n}
	copy(e.args[:], args)
	if c.nodes[e] == nil {
		c.nodes[e] = &e
	}
	return c.nodes[e]
}

func (c *compiler) inline(f *ast.FuncDecl, args []*expr) []*expr {
	vars := scope{}
	for i, name := range names(f.Type.Params) {
		vars[name] = args[i]
	}
	for _, stmt := range f.Body.List {
		switch s := stmt.(type) {
		case *ast.DeclStmt: // constants, which the type checker has folded
		case *ast.ReturnStmt:
			return c.list(vars, s.Results)
		case *ast.AssignStmt:
			values := c.list(vars, s.Rhs)
			for i, left := range s.Lhs {
				name := types.ExprString(left)
				if s.Tok != token.DEFINE && s.Tok != token.ASSIGN {
					values[i] = c.binary(left, s.Tok+token.ADD-token.ADD_ASSIGN, vars[name], values[i])
				}
				vars[name] = values[i]
			}
		default:
			c.refuse(s)
		}
	}
	return []*expr{c.refuse(f)}
}

func (c *compiler) list(vars scope, list []ast.Expr) (values []*expr) {
	for _, e := range list {
		if call, ok := e.(*ast.CallExpr); ok && c.info.Types[e].Value == nil {
			values = append(values, c.call(vars, call)...)
		} else {
			values = append(values, c.value(vars, e))
		}
	}
	return values
}

func (c *compiler) value(vars scope, e ast.Expr) *expr {
	if v := c.info.Types[e].Value; v != nil {
		if c.is(e, types.Float32) {
			f, _ := constant.Float32Val(v)
			return c.node("const", math.Float32bits(f))
		}
		n, _ := constant.Int64Val(constant.ToInt(v))
		return c.node("const", uint32(n))
	}
	switch e := e.(type) {
	case *ast.Ident:
		return vars[e.Name]
	case *ast.ParenExpr:
		return c.value(vars, e.X)
	case *ast.CallExpr:
		return c.call(vars, e)[0]
	case *ast.BinaryExpr:
		return c.binary(e.X, e.Op, c.value(vars, e.X), c.value(vars, e.Y))
	case *ast.UnaryExpr:
		if e.Op == token.SUB && c.is(e, types.Float32) {
			return c.node("xor", 0, c.value(vars, e.X), c.node("const", 1<<31))
		}
	}
	return c.refuse(e)
}

var (
	floatOps = map[token.Token]string{token.ADD: "add", token.SUB: "sub", token.MUL: "mul", token.QUO: "div"}
	intOps   = map[token.Token]string{
		token.ADD: "iadd", token.SUB: "isub", token.MUL: "imul", token.AND: "and", token.OR: "or", token.XOR: "xor",
	}
)

// binary applies op to a and b, in the type of the expression left.
func (c *compiler) binary(left ast.Expr, op token.Token, a, b *expr) *expr {
	float := c.is(left, types.Float32)
	switch {
	case float && op == token.ADD && a.op == "mul":
		return c.node("fma", 0, a.args[0], a.args[1], b)
	case float && op == token.ADD && b.op == "mul":
		return c.node("fma", 0, b.args[0], b.args[1], a)
	case float && floatOps[op] != "":
		return c.node(floatOps[op], 0, a, b)
	case intOps[op] != "":
		return c.node(intOps[op], 0, a, b)
	case b.op != "const":
	case op == token.AND_NOT:
		return c.node("and", 0, a, c.node("const", ^b.n))
	case op == token.SHL:
		return c.node("shl", b.n, a)
	case op == token.SHR && c.is(left, types.Int32):
		return c.node("sar", b.n, a)
	case op == token.SHR:
		return c.node("shr", b.n, a)
	}
	return c.refuse(left)
}

func (c *compiler) call(vars scope, call *ast.CallExpr) []*expr {
	name := types.ExprString(call.Fun)
	if name == "pick" {
		return []*expr{c.pick(vars, call)}
	}
	args := c.list(vars, call.Args)
	switch {
	case name == "sqrt":
		return []*expr{c.node("sqrt", 0, args[0])}
	case name == "float32" && c.is(call.Args[0], types.Int32):
		return []*expr{c.node("itof", 0, args[0])}
	case name == "math.Float32bits", name == "math.Float32frombits", name == "int32" && c.is(call.Args[0], types.Uint32):
		return args
	case c.funcs[name] != nil:
		return c.inline(c.funcs[name], args)
	}
	return []*expr{c.refuse(call)}
}

// pick compiles a selection to "lt", "le" or "eq" on (a, b, yes, no), or to "min" or "max",
// which return their second operand when the two are unordered.
func (c *compiler) pick(vars scope, call *ast.CallExpr) *expr {
	cond, ok := call.Args[0].(*ast.BinaryExpr)
	if !ok {
		return c.refuse(call)
	}
	a, b := c.value(vars, cond.X), c.value(vars, cond.Y)
	yes, no := c.value(vars, call.Args[1]), c.value(vars, call.Args[2])
	switch op := cond.Op; {
	case op == token.LSS && a == yes && b == no:
		return c.node("min", 0, a, b)
	case op == token.GTR && a == yes && b == no:
		return c.node("max", 0, a, b)
	case op == token.LSS:
		return c.node("lt", 0, a, b, yes, no)
	case op == token.GTR:
		return c.node("lt", 0, b, a, yes, no)
	case op == token.LEQ:
		return c.node("le", 0, a, b, yes, no)
	case op == token.GEQ:
		return c.node("le", 0, b, a, yes, no)
	case op == token.EQL:
		return c.node("eq", 0, a, b, yes, no)
	case op == token.NEQ:
		return c.node("eq", 0, a, b, no, yes)
	}
	return c.refuse(cond)
}

func (c *compiler) is(e ast.Expr, kind types.BasicKind) bool {
	basic, ok := c.info.TypeOf(e).Underlying().(*types.Basic)
	return ok && basic.Kind() == kind
}

func (c *compiler) refuse(n ast.Node) *expr {
	log.Fatal(fmt.Errorf("%v: a formula cannot contain this", c.fset.Position(n.Pos())))
	return nil
}
