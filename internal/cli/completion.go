package cli

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Each script passes the words so far to the hidden complete command, and offers files when that has nothing.
var completionScripts = map[string]string{
	"bash": `_hookline() {
  local IFS=$'\n'
  COMPREPLY=($("${COMP_WORDS[0]}" complete "${COMP_WORDS[@]:1:COMP_CWORD}"))
}
complete -o default -F _hookline hookline`,
	"zsh": `_hookline() {
  local -a offers
  offers=(${(f)"$("${words[1]}" complete "${(@)words[2,CURRENT]}")"})
  compadd -a offers || _files
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _hookline hookline`,
	"fish": `function __hookline
  set -l word (commandline -ct)
  hookline complete (commandline -opc)[2..] "$word"
end
complete -c hookline -n 'count (__hookline) >/dev/null' -f -a '(__hookline)'`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `Add the line for your shell to its start-up file:

  source <(hookline completion bash)
  source <(hookline completion zsh)
  hookline completion fish | source`
}

func (c *completionCommand) Run(streams *Streams) error {
	return streams.printLines(completionScripts[c.Shell])
}

type completeCommand struct {
	Words []string `arg:"" optional:""`
}

// Run prints what the last word may become.
func (c *completeCommand) Run(parsed *kong.Context, streams *Streams) error {
	if len(c.Words) == 0 {
		return nil
	}
	last := len(c.Words) - 1
	for _, offer := range offers(parsed.Model.Node, c.Words[:last], strings.HasPrefix(c.Words[last], "-")) {
		if strings.HasPrefix(offer, c.Words[last]) {
			if err := streams.printf("%s", offer); err != nil {
				return err
			}
		}
	}
	return nil
}

func offers(node *kong.Node, before []string, wantsFlag bool) (words []string) {
	var unfilled *kong.Flag // the flag whose value comes next
	for _, word := range before {
		if unfilled != nil {
			unfilled = nil
			continue
		}
		for _, flag := range flagsOf(node) {
			if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
				unfilled = flag
			}
		}
		for _, child := range node.Children {
			if child.Name == word || slices.Contains(child.Aliases, word) {
				node = child
			}
		}
	}
	switch {
	case unfilled != nil:
		words = unfilled.EnumSlice()
	case wantsFlag:
		for _, flag := range flagsOf(node) {
			words = append(words, "--"+flag.Name)
		}
	case len(node.Positional) > 0:
		words = node.Positional[0].EnumSlice()
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				words = append(words, child.Name)
			}
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

func flagsOf(node *kong.Node) []*kong.Flag { return slices.Concat(node.AllFlags(true)...) }
