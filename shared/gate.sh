# Runs before every hook and starts Node only when prewalk has work to do, so an idle session pays for `sh` alone.
# $1 is the kind of hook. Some act with no run: the "start" of a session, a "prompt" that may be a command, a "launch".
home=@HOME@
payload=$(cat)

# Cutting first keeps the pattern matching quick on a payload of many megabytes.
session=$payload
[ ${#payload} -le 4096 ] || session=$(printf %.1024s "$payload")
case $session in
  *'"session_id"'*)
    session=${session#*'"session_id"'}
    session=${session#*'"'}
    session=${session%%'"'*}
    ;;
  *) session= ;;
esac

# `prewalk run` watches its own host processes.
[ -z "$PREWALK_HEADLESS" ] || exit 0

[ "$1" != start ] || true 2>/dev/null >"$home/@HEARTBEAT@"
# Where Claude Code's module runs, it takes every event but the calls that may have to be denied or rewritten.
[ -z "$session" ] || [ "$session" != "$PREWALK_MODULE_SESSION" ] || [ "$1" = launch ] || exit 0

wake=
note=
case $session in
  '' | *[!A-Za-z0-9_-]*) wake=yes ;;
  *)
    if [ -e "$home/@NOTES@/$session" ]; then
      wake=yes
      # A note begins with what its session needs to hear of tool calls.
      case $1 in launch | tool) note=$(head -c 40 "$home/@NOTES@/$session" 2>/dev/null) ;; esac
    fi
    ;;
esac
case $1 in
  start) [ ! -f "$home/@PRESETS@" ] || ! grep -Eq "^[^#]*auto[\"']?[[:space:]]*[=:]" "$home/@PRESETS@" || wake=yes ;;
  prompt) case $payload in @COMMAND@) wake=command ;; @PROMPTS@) wake=yes ;; esac ;;
  tool) case $note in *'"hears":"prompts"'*) wake= ;; esac ;;
  launch)
    case $note in
      '{"guard":null'*) wake= ;;
      '{"guard":"web"'*) case $payload in *'"tool_name":"'@WEB@*) ;; *) wake= ;; esac ;;
    esac
    case $note in *'"hears":"run"'*) case $payload in *'wait_agent"'*) wake=yes ;; esac ;; esac
    case $payload in @LAUNCH@) wake=yes ;; esac
    ;;
esac
[ -n "$wake" ] || exit 0

if ! command -v node >/dev/null 2>&1; then
  [ "$wake" = command ] || exit 0
  fix='prewalk needs Node.js 20.19 or later, and node is not on the PATH of its hooks. Install it, or restart the host from a shell that finds it.'
  log=${payload#*'"transcript_path":"'}
  read -r opening 2>/dev/null <"${log%%'"'*}"
  case $opening in
    # `codex exec` shows nothing that a hook says, so there the model has to repeat it.
    *'"originator":"codex_exec"'*) printf '{"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"@RELAY@%s"}}' "$fix" ;;
    *) printf '{"decision":"block","reason":"%s"}' "$fix" ;;
  esac
  exit 0
fi
[ "$wake" != command ] || true 2>/dev/null >"$home/@HEARTBEAT@"

# Hooks make no TLS connection, and loading extra certificates would more than double Node's start-up.
unset NODE_EXTRA_CA_CERTS
printf %s "$payload" | node "${0%/*}/../dist/start.cjs" "$PPID" "$1"
exit 0
