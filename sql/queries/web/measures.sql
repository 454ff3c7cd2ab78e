-- One row: the overlap of two users or items, and all four measures.
-- Inputs: the temporary tables shared_rows and compared_vectors.

SELECT overlap, euclidean, pearson, jaccard, cosine
FROM internal.compute_measures(
    (SELECT list({'a': x, 'b': y}) FROM shared_rows),
    (SELECT compared_vectors.vector_a FROM compared_vectors),
    (SELECT compared_vectors.vector_b FROM compared_vectors)
);
