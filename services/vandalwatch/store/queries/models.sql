-- name: versions
select name, version from current_models

-- name: defaults
select version from current_models where starts_with(name, %(prefix)s)

-- name: bundle
select bundle from models where version = %(version)s

-- name: save
insert into models (version, name, manifest, bundle) values (%(version)s, %(name)s, %(manifest)s, %(bundle)s)
on conflict (version) do update set name = excluded.name

-- name: make_default
insert into current_models (name, version) values (%(name)s, %(version)s)
on conflict (name) do update set version = excluded.version

-- name: choices
-- With no wikis given: each that has a model or a goal of its own, and '' for all others.
select w.wiki, m.version, g.threshold
from unnest(coalesce(%(wikis)s::text[], array(select '' union select wiki from promotions union select wiki from goals))) w (wiki)
cross join lateral model_of(w.wiki, %(name)s) m (version)
left join goals g on (g.wiki, g.name, g.version) = (w.wiki, %(name)s, m.version)
