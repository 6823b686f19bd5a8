SELECT
    count(*) FILTER (completed) AS completed,
    count(*) FILTER (counted AND NOT completed) AS failed,
    count(*) FILTER (NOT counted) AS excluded,
    ifnull(sum(cost), 0) AS known_cost,
    ifnull(sum(cost) FILTER (NOT counted), 0) AS excluded_cost,
    count(*) - count(cost) AS unpriced,
    ifnull(sum(arrived.published), 0) AS published_findings,
    ifnull(sum(arrived.withheld), 0) AS withheld_findings
FROM runs
LEFT JOIN (
    SELECT run, count(*) FILTER (published) AS published, count(*) FILTER (NOT published) AS withheld
    FROM findings
    WHERE original
    GROUP BY run
) AS arrived USING (run)
GROUP BY arm
ORDER BY arm;
