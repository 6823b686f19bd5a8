-- In how many runs each arm published or withheld each concern.
SELECT arm, concern AS position, count(*) FILTER (published) AS published, count(*) FILTER (NOT published) AS withheld
FROM raised
GROUP BY arm, concern;
