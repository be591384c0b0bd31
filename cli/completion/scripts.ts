/**
 * Each script passes the words up to the cursor to `davit __complete`, which prints a candidate on each line, with a tab
 * before its description. Where it prints none, the shell completes a file's name.
 */
export const SCRIPTS = {
  bash: `_davit() {
  local words line
  # COMP_WORDS is split at each = too, so the line is split here.
  read -ra words <<< "\${COMP_LINE:0:COMP_POINT}"
  [[ \${COMP_LINE:COMP_POINT-1:1} == " " ]] && words+=("")
  COMPREPLY=()
  while IFS=$'\\t' read -r line _; do
    COMPREPLY+=("\${line#*=}")
  done < <("\${words[0]}" __complete -- "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _davit davit`,

  zsh: `#compdef davit
_davit() {
  local -a found
  found=(\${(f)"$("\${words[1]}" __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=("\${(@)found//:/\\\\:}")
  found=("\${(@)found/$'\\t'/:}")
  if (( $#found )); then _describe davit found; else _files; fi
}
if [[ $funcstack[1] == _davit ]]; then _davit; else compdef _davit davit; fi`,

  fish: `function __davit_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l found ($words[1] __complete -- $words[2..] "$current" 2>/dev/null)
  if set -q found[1]
    printf '%s\\n' $found
  else
    __fish_complete_path "$current"
  end
end
complete -c davit -f -a '(__davit_complete)'`,
};
