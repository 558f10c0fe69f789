# Runs before every hook and starts Node only when prewalk has work to do, so an idle session pays for `sh` alone.
# $1 is the kind of hook: the "start" of a session, a "prompt", a tool call that is about to run ("launch") or has run
# ("tool"), or any other event of a "run".

# The PATH may lack the system's tools.
system=/usr/bin:/bin:$PATH
payload=$(PATH=$system cat)
# Git Bash may set a HOME of its own, which the hosts do not use.
user=${HOME:-$USERPROFILE}
[ "$OS" != Windows_NT ] || user=$USERPROFILE
home=@HOME@

# The session id is near the start, so only that part is searched. A payload can have many megabytes.
session=$(printf %.1024s "$payload")
case $session in
  *'"session_id"'*)
    session=${session#*'"session_id"'}
    session=${session#*'"'}
    session=${session%%'"'*}
    ;;
  *) session= ;;
esac

# The doctor reads this file's time to tell that hooks run.
[ "$1" != start ] || [ -z "$home" ] || true 2>/dev/null >"$home/@HEARTBEAT@"
# Where Claude Code's module runs, it takes every event.
[ -z "$session" ] || [ "$session" != "$PREWALK_MODULE_SESSION" ] || exit 0
# A conversation that `prewalk run` copied to another server shares the note of the original.
session=${PREWALK_SESSION:-$session}

# Matches a command such as `cat a.js b.js` or `sed -n '1,80p' src/a.js`, with nothing but plain paths after it.
plain_read="\"tool_input\":\{\"command\":\"(cat|nl -ba|sed -n '[0-9,]+p')( [A-Za-z0-9_./][A-Za-z0-9_./-]*)+\""

# A session has a note while it has a run or is in automatic mode. The note's first line says which calls matter.
# `wake` is set when Node has to run, and is "command" when the user typed one.
wake=
note=
case $session in
  '' | *[!A-Za-z0-9_-]*) wake=yes ;;
  *)
    if [ -e "$home/@NOTES@/$session" ]; then
      wake=yes
      case $1 in launch | tool) read -r note 2>/dev/null <"$home/@NOTES@/$session" ;; esac
    fi
    ;;
esac
case $1 in
  start)
    [ ! -f "$home/@PRESETS@" ] || ! PATH=$system grep -Eq "^[^#]*auto[\"']?[[:space:]]*[=:]" "$home/@PRESETS@" || wake=yes
    # Snapshots expire whether or not there is another run.
    [ ! -d "$home/@SNAPSHOTS@" ] || wake=yes
    ;;
  prompt) case $payload in @COMMAND@) wake=command ;; @PROMPTS@) wake=yes ;; esac ;;
  tool) case $note in *'"hears":"prompts"'*) wake= ;; esac ;;
  launch)
    case $note in
      *'"guard":"all"'*) ;;
      *'"hears":"run"'*)
        # Nothing has to happen before a read. Codex reads with the shell, so the plainest such commands count too.
        case $payload in
          @READS@) wake= ;;
          *'"tool_name":"Bash"'*) ! printf %s "$payload" | PATH=$system LC_ALL=C grep -Eq "$plain_read" || wake= ;;
        esac
        ;;
      *'"guard":null'*) wake= ;;
    esac
    case $payload in @LAUNCH@) wake=yes ;; esac
    ;;
esac
# A fork of a Codex session has no note yet, but the first line of its log names a session that may.
[ "$1" != start ] || case $payload in */rollout-*'"source":"fork"'* | */rollout-*'"source":"resume"'*)
  log=${payload#*'"transcript_path":"'}
  [ ! -f "$home/@NOTES@/$(PATH=$system sed -n 's/.*"forked_from_id":"\([^"]*\)".*/\1/p;q' "${log%%'"'*}" 2>/dev/null)" ] || wake=yes ;;
esac
# Leave if there is nothing to do. If no variable names the home folder, Node has to find it and decide.
[ -n "$wake" ] || [ -z "$home" ] || exit 0

if ! command -v node >/dev/null 2>&1; then
  [ "$wake" = command ] || exit 0
  log=${payload#*'"transcript_path":"'}
  # `codex exec` shows nothing that a hook says, so a prompt is only stopped where its log proves another front end.
  PATH=$system grep -Eqs '"(originator":"codex_|turn_trigger":")exec"' "${log%%'"'*}"
  if [ $? = 1 ]; then printf %s '@STOPPED@'; else PATH=$system cat "@ROOT@/@NO_NODE@"; fi
  exit 0
fi
[ "$wake" != command ] || [ -z "$home" ] || true 2>/dev/null >"$home/@HEARTBEAT@"

# Hooks make no TLS connection, and loading extra certificates would more than double Node's start-up.
unset NODE_EXTRA_CA_CERTS
printf %s "$payload" | node "@ROOT@/dist/start.cjs" "$PPID" "$1"
exit 0
