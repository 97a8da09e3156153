-- Where each wiki is on the web, for links. Nothing is ever fetched from these addresses.
create table sites (
    wiki text primary key,
    main_page text not null,
    followed boolean not null
);

alter table reviews
    drop constraint reviews_kind_check,
    add constraint reviews_kind_check check (kind in ('edit', 'user', 'group'));

-- Kept on the alert, as the queue would else have to step over every alert that has been reviewed.
-- A user or a group needs a verdict from after it was last flagged anew.
alter table alerts
    add flagged_at timestamptz not null default now(),
    add reviewed_at timestamptz,
    add reviewed boolean not null
        generated always as (reviewed_at is not null and (kind = 'edit' or reviewed_at >= flagged_at)) stored;
update alerts a set flagged_at = a.occurred_at, reviewed_at = r.latest
from (select wiki, kind, subject, max(reviewed_at) as latest from reviews group by wiki, kind, subject) r
where (r.wiki, r.kind, r.subject) = (a.wiki, a.kind, a.subject);
create index alerts_to_review on alerts (status, score, id) where not reviewed;
create index alerts_to_review_by_kind on alerts (kind, status, score, id) where not reviewed;
create index alerts_reviewed on alerts (score, id) where reviewed;

-- An embedding's shadow on a plane, in which PostgreSQL can find neighbours with no extension. It lies within 4
-- of a centre that each wiki and model has to itself, and the centres are 16 or more apart.
create function place_of(wiki text, model text, embedding real[]) returns point language sql immutable
return (
    select point(
        16 * ('x' || left(md5(wiki || ' ' || model), 6))::bit(24)::integer + sum(x) filter (where n <= 16) / size,
        sum(x) filter (where n > 16) / size
    )
    from unnest(embedding::float8[]) with ordinality parts (x, n),
        (select greatest(sqrt(sum(x * x)), 1e-9) as size from unnest(embedding::float8[]) x) whole
    group by size
);
alter table users add place point generated always as (place_of(wiki, model, embedding)) stored;
create index users_by_place on users using gist (place);
