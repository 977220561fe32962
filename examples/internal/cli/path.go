package cli

// TakePath removes from the arguments the one that is not a flag, which may stand before, among or
// after the flags. The usage line calls it name. [Flags.Read] then takes the rest.
func (f *Flags) TakePath(name string) (string, error) {
	if err := f.parse("[flags] " + name); err != nil {
		return "", err
	}
	rest := f.Args()
	if len(rest) == 0 {
		return "", Usagef("want %s after the flags", name)
	}
	f.env.Args = rest[1:]
	if err := f.parse("[flags] " + name); err != nil {
		return "", err
	}
	if f.NArg() > 0 {
		return "", Usagef("unexpected argument %q: this command takes one %s", f.Arg(0), name)
	}
	return rest[0], nil
}
