# Runs the SQL in $1 in a read-only session with time limits.
set -eu
refuse() { echo "packs.postgres.url: $1" >&2; exit 2; }

# `ps` shows arguments, so psql gets the URL without its password, which is in PGPASSWORD.
case $URL in
  *[?\&]*password=*) refuse "write the password before the host, as in postgresql://user:PASSWORD@host/db" ;;
  postgres://* | postgresql://*) address=${URL#*://} ;;
  *) refuse "must start with postgresql://" ;;
esac
case $address in
  */*@*) refuse "write / in a password as %2F, and @ after the host as %40" ;;
esac
export PGCONNECT_TIMEOUT=5 PGAPPNAME=opsagent PGCLIENTENCODING=UTF8

# Matches the quoted values in a query, which may be private, also one that the server cut short.
literal="\\m[eE]'([^'\\\\]|\\\\.|'')*('|.?\$)|'[^']*('|\$)|[\$][a-zA-Z_]*[\$].*"

# The limits are local to the transaction, so that a pooler hands them to nobody else.
# Without the role, the server hides other users' sessions and reports no error.
exec psql --no-psqlrc --no-password --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1 \
  --set=VERBOSITY=terse --set=literal="$literal" --dbname="postgresql://${address##*@}" --file=- <<SQL
BEGIN READ ONLY;
SET LOCAL statement_timeout = '5s';
SET LOCAL lock_timeout = '2s';
SET LOCAL search_path = pg_catalog;
SET LOCAL standard_conforming_strings = on;
DO 'BEGIN IF NOT pg_has_role(''pg_read_all_stats'', ''USAGE'') THEN
  RAISE ''this user cannot see other sessions; run GRANT pg_monitor TO %'', quote_ident(current_user);
END IF; END';
$1;
ROLLBACK;
SQL
