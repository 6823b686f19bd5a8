-- An arm's mean over its counted runs on a case, so that a case that was repeated more often weighs no more.
-- Excluded runs add their cost and nothing else.
SELECT
    arm,
    case_at AS position,
    count(*) FILTER (counted) AS runs,
    ifnull(avg((NOT completed)::DOUBLE) FILTER (counted), 0) AS failed,
    ifnull(avg(supported) FILTER (counted), 0) AS supported,
    ifnull(avg(unsupported) FILTER (counted), 0) AS unsupported,
    ifnull(avg(unresolved) FILTER (counted), 0) AS unresolved,
    ifnull(avg(pending) FILTER (counted), 0) AS pending,
    ifnull(avg(references_caught) FILTER (counted), 0) AS references_caught,
    ifnull(sum(cost), 0) / greatest(count(*) FILTER (counted), 1) AS cost,
    count(*) - count(cost) AS unpriced
FROM run_counts
GROUP BY arm, case_at;
