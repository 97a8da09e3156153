-- It hops from wiki to wiki along the index, where `distinct` would read every edit.
create recursive view stored_wikis (wiki) as
(select wiki from edits order by wiki limit 1)
union all
select next.wiki from stored_wikis w, lateral (select wiki from edits e where e.wiki > w.wiki order by wiki limit 1) next;

create index reviews_by_time on reviews (reviewed_at);
