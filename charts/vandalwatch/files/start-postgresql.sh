# The image's own entry point would make the platform's role a superuser, and set its password only once.
if [[ ! -d $PGDATA ]]; then
  # Under another name first, so that an interrupted creation is never taken for a cluster.
  rm -rf "$PGDATA.new"
  initdb --pgdata "$PGDATA.new" --username postgres --auth reject --encoding UTF8 --locale C --data-checksums
  printf '%s\n' 'create role vandalwatch login' 'create database vandalwatch owner vandalwatch' |
    postgres --single -D "$PGDATA.new" -c exit_on_error=on postgres >/dev/null
  mv "$PGDATA.new" "$PGDATA"
  sync "$PGDATA/.."
fi
chmod 700 "$PGDATA"  # Kubernetes may have opened the volume to the pod's group.
# With the server's parameters, or this run would drop a log that is still to be archived.
postgres --single "$@" -c exit_on_error=on -c log_min_error_statement=panic -c log_statement=none \
  -c log_min_duration_statement=-1 postgres >/dev/null <<<"alter role vandalwatch password '$PASSWORD'"
printf '%s\n' 'local all all trust' 'host vandalwatch vandalwatch all scram-sha-256' >/tmp/pg_hba.conf
exec postgres --listen_addresses='*' --hba_file=/tmp/pg_hba.conf --unix_socket_directories=/tmp "$@"
