-- name: entries
select e.wiki, m.name, e.version, e.origin, e.added_at, e.outcome, m.manifest,
    e.version = model_of(e.wiki, m.name) as in_use,
    exists (select from edits where wiki = e.wiki) as wiki_has_edits,
    p.promoted_at, coalesce(p.promoted_by, '') as promoted_by, p.rolled_back_at
from (
    select wiki, version, origin, added_at, outcome from wiki_models
    where %(wiki)s in ('', wiki) and version not in (select version from current_models)
    union all
    -- Among all wikis, a default is listed once, and again for each that has a goal for it.
    select w.wiki, version, 'default', installed_at, null
    from current_models c join models using (name, version),
    lateral (
        select %(wiki)s::text
        union
        select wiki from goals g where %(wiki)s = '' and g.name = c.name and model_of(wiki, c.name) = c.version
    ) w (wiki)
    where name = any(%(names)s)
) e
join models m using (version)
left join lateral (
    select * from promotions p where (p.wiki, p.name, p.version) = (e.wiki, m.name, e.version) order by id desc limit 1
) p on true
order by e.wiki, m.name, e.origin <> 'default', e.added_at

-- name: add
insert into wiki_models (wiki, version, origin) values (%(wiki)s, %(version)s, %(origin)s) on conflict do nothing

-- name: save_outcome
update wiki_models set outcome = %(outcome)s where (wiki, version) = (%(wiki)s, %(version)s)

-- name: promote
insert into promotions (wiki, name, version, promoted_by)
select %(wiki)s, name, nullif(%(version)s, version), %(by)s from current_models where name = %(name)s

-- name: roll_back
update promotions set rolled_back_at = clock_timestamp() where id = (
    select max(id) from promotions where wiki = %(wiki)s and %(name)s in ('', name) and rolled_back_at is null
)
returning name

-- name: rolled_back
select coalesce(max(rolled_back_at) > max(promoted_at), false) as rolled_back
from promotions where (wiki, name) = (%(wiki)s, %(name)s)

-- name: prune
-- Of each wiki's models these stay: the imported, the latest retrained, and those of its latest promotions.
with old_promotions as (
    delete from promotions where id in (
        select id from (
            select id, row_number() over (partition by wiki, name, rolled_back_at is null order by id desc) as age
            from promotions
        ) p where age > %(kept)s
    )
), old_candidates as (
    delete from wiki_models where (wiki, version) in (
        select wiki, version from (
            select wiki, version, row_number() over (partition by wiki, name order by added_at desc) as age
            from wiki_models join models using (version) where origin = 'retrained'
        ) w where age > %(kept)s
        except select wiki, version from promotions
        except select wiki, version from jobs where finished_at is null
    )
)
delete from models where version in (
    select version from models where manifest ->> 'wiki' is not null
    except select version from wiki_models
    except select version from promotions
    except select version from current_models
)
