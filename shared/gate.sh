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

wake=
case $session in
  '' | *[!A-Za-z0-9_-]*) wake=yes ;;
  *) [ ! -e "$home/@NOTES@/$session" ] || wake=yes ;;
esac
case $1 in
  start) true 2>/dev/null >"$home/@HEARTBEAT@" ;;
  prompt) case $payload in @COMMAND@) wake=command ;; *@TOKEN@*) wake=yes ;; esac ;;
  launch) case $payload in @LAUNCH@) wake=yes ;; esac ;;
esac
[ -n "$wake" ] || exit 0

if ! command -v node >/dev/null 2>&1; then
  [ "$wake" != command ] ||
    echo '{"decision":"block","reason":"prewalk needs Node.js 20.19 or later, and node is not on the PATH of its hooks. Install it, or restart the host from a shell that finds it."}'
  exit 0
fi
[ "$wake" != command ] || true 2>/dev/null >"$home/@HEARTBEAT@"

# Hooks make no TLS connection, and loading extra certificates would more than double Node's start-up.
unset NODE_EXTRA_CA_CERTS
printf %s "$payload" | node "${0%/*}/../dist/start.cjs" "$PPID" "$1"
exit 0
