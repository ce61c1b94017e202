# Runs the SQL in $1 in a read-only session with time limits. Further arguments are the client's.
set -eu
refuse() { echo "packs.mysql.url: $1" >&2; exit 2; }
sql=$1
shift

case $URL in
  *\?*) refuse "takes no options after ?; put them in packs.mysql.options_file" ;;
  mysql://*/*@* | mariadb://*/*@*) refuse "write / in a password as %2F" ;;
  mysql://* | mariadb://*) ;;
  *) refuse "must start with mysql://" ;;
esac
# With `localhost`, the client would take its socket and ignore the port.
[ -z "${DB_PORT-}" ] || set -- --protocol=tcp --port="$DB_PORT" "$@"
[ -z "${DB_HOST-}" ] || set -- --host="$DB_HOST" "$@"
[ -z "${DB_USER-}" ] || set -- --user="$DB_USER" "$@"
if [ -n "${OPTIONS_FILE-}" ]; then
  set -- --defaults-file="$OPTIONS_FILE" "$@"
elif [ -n "${MYSQL_PWD-}" ]; then
  set -- --no-defaults "$@" # a password in ~/.my.cnf would win over this one
fi

# Only MariaDB runs /*M! ... */, and only MySQL runs /*!80000 ... */.
# @literal matches the quoted values in a query, which may be private, also one that the server cut short.
ask() {
  mysql "$@" --batch --raw --skip-force --connect-timeout=5 --default-character-set=utf8mb4 <<SQL
SET SESSION /*M! max_statement_time = 5, */ /*!80000 max_execution_time = 5000, */ lock_wait_timeout = 2, sql_mode = '';
SET SESSION TRANSACTION READ ONLY;
SET @literal = '(?s)\'([^\'\\\\\\\\]|\\\\\\\\.)*+(\'|.?\$)|"([^"\\\\\\\\]|\\\\\\\\.)*+("|.?\$)';
$sql;
SQL
}

# MariaDB's client repeats a failed statement between two rules, which would bury the error.
{ complaint=$(ask "$@" 2>&1 >&3) && code=0 || code=$?; } 3>&1
printf '%s\n' "$complaint" | sed '/^--------------$/,/^--------------$/d' >&2
exit "$code"
