# Stands in for the official PostgreSQL and Valkey images where no registry can be reached.
# BASE is Debian with its postgresql and redis-server packages.
ARG BASE
FROM ${BASE}
RUN groupmod --non-unique --gid 999 postgres && usermod --non-unique --uid 999 postgres \
    && ln -s /usr/lib/postgresql/*/bin/* /usr/local/bin/ && ln -s /usr/bin/redis-server /usr/local/bin/valkey-server
STOPSIGNAL SIGINT
