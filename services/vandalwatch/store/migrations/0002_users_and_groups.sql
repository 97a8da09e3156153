-- The user model reads the edit's score. Each user is scored anew when the model that needs it is installed.
alter table user_events add edit_score double precision, add repair boolean not null default false;
update user_events v set edit_score = e.edit_score, repair = e.repair
from edits e where (e.wiki, e.rev_id) = (v.wiki, v.rev_id);

-- The number is SUSPECT_SCORE.
create index user_events_suspect on user_events (wiki, rev_id) where score >= 0.05;

alter table users add explanation jsonb not null default '[]';

-- The members are a group's when its alert last changed.
alter table alerts
    add members text[],
    drop constraint alerts_kind_check,
    add constraint alerts_kind_check check (kind in ('edit', 'user', 'group'));

-- The stored groups stay, and pass on their ids when they are found again with their evidence.
alter table groups
    add alert boolean not null default false,
    add last_rev_id bigint not null default 0,
    add likeness double precision not null default 0,
    add evidence jsonb not null default '[]';
insert into marked_wikis select distinct wiki from groups;
