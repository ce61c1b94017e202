# Sends the command in the arguments after $1, and hands the reply to the awk program in the file $1.
set -eu
refuse() { echo "packs.redis.url: $1" >&2; exit 2; }
program=$1
shift

case $URL in
  *\?*) refuse "takes no options after ?" ;;
  redis*://*/*@*) refuse "write / in a password as %2F" ;;
  redis://*) ;;
  rediss://*) set -- --tls --sni "${DB_HOST:-localhost}" "$@" ;;
  *) refuse "must start with redis:// or rediss://" ;;
esac
# Some clients read a lone word before the @ as the password, which must not become an argument.
[ -z "${DB_USER-}" ] || [ -n "${REDISCLI_AUTH-}" ] || refuse "write redis://:PASSWORD@host or redis://user:PASSWORD@host"
[ -z "${CA_FILE-}" ] || set -- --cacert "$CA_FILE" "$@"
[ -z "${DB_USER-}" ] || set -- --user "$DB_USER" "$@"

# The password is in REDISCLI_AUTH. Given a wrong one, redis-cli complains and may still exit with 0.
fail() { printf '%s\n' "$reply" >&2; exit 1; }
reply=$(redis-cli -e --no-raw -h "${DB_HOST:-localhost}" -p "${DB_PORT:-6379}" "$@" 2>&1) || fail
case $reply in
  "AUTH failed"* | "Warning: AUTH failed"* | "(error)"* | NOAUTH* | NOPERM* | ERR*) fail ;;
esac
printf '%s\n' "$reply" | tr -d '\r' | awk -f "$program"
