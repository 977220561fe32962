package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Flags is a command's flag set.
type Flags struct {
	*flag.FlagSet
	env   Env
	about string
}

// Flags returns an empty flag set. With -help, about is shown under the command's name.
func (e Env) Flags(name, about string) *Flags {
	set := flag.NewFlagSet(name, flag.ContinueOnError)
	set.SetOutput(io.Discard) // errors are returned
	return &Flags{set, e, about}
}

// Read parses the arguments of a command that takes only flags.
func (f *Flags) Read() error {
	if err := f.parse("[flags]"); err != nil {
		return err
	}
	if f.NArg() > 0 {
		return Usagef("unexpected argument %q: this command takes only flags", f.Arg(0))
	}
	return nil
}

// ReadFiles parses the arguments of a command that takes files after its flags.
func (f *Flags) ReadFiles() ([]string, error) {
	if err := f.parse("[flags] FILE..."); err != nil {
		return nil, err
	}
	if f.NArg() == 0 {
		return nil, Usagef("want at least one file after the flags")
	}
	if i := slices.IndexFunc(f.Args(), f.isFlag); i >= 0 {
		return nil, Usagef("%s follows a file, but flags come first", f.Arg(i))
	}
	return f.Args(), nil
}

func (f *Flags) isFlag(arg string) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return strings.HasPrefix(arg, "-") && f.Lookup(name) != nil
}

func (f *Flags) parse(synopsis string) error {
	err := f.Parse(f.env.Args)
	if errors.Is(err, flag.ErrHelp) {
		f.env.Printf("Usage: %s %s\n\n%s\n\n", f.Name(), synopsis, f.about)
		f.SetOutput(f.env.Stdout)
		f.PrintDefaults()
	} else if err != nil {
		return UsageError(err.Error())
	}
	return err
}

// Given reports whether a flag has been set, even if to its default.
func (f *Flags) Given(name string) (given bool) {
	f.Visit(func(g *flag.Flag) { given = given || g.Name == name })
	return given
}

// Choice is a flag that picks an entry of a map by its key.
type Choice[T any] struct {
	Key     string
	entries map[string]T
}

// Choose defines a [Choice] whose default is key.
func Choose[T any](f *Flags, name, key string, entries map[string]T, usage string) *Choice[T] {
	c := &Choice[T]{key, entries}
	f.Var(c, name, fmt.Sprintf("%s: `%s`", usage, c.keys()))
	return c
}

// Value returns the chosen entry.
func (c *Choice[T]) Value() T { return c.entries[c.Key] }

func (c *Choice[T]) String() string { return c.Key }

// Set implements [flag.Value].
func (c *Choice[T]) Set(key string) error {
	if _, ok := c.entries[key]; !ok {
		return fmt.Errorf("want %s", c.keys())
	}
	c.Key = key
	return nil
}

func (c *Choice[T]) keys() string { return strings.Join(slices.Sorted(maps.Keys(c.entries)), "|") }
