-- name: versions
select name, version from current_models

-- name: bundles
select version, bundle from current_models join models using (name, version) where starts_with(name, %(prefix)s)

-- name: install
with saved as (
    insert into models (version, name, manifest, bundle)
    values (%(version)s, %(name)s, %(manifest)s, %(bundle)s)
    on conflict do nothing
)
insert into current_models (name, version) values (%(name)s, %(version)s)
on conflict (name) do update set version = excluded.version
