-- What the next run needs to update user_similarities incrementally. The tables are empty if that would not be faster.

CREATE OR REPLACE TABLE internal.user_fingerprints (user_id VARCHAR, fingerprint UBIGINT);
COMMENT ON TABLE internal.user_fingerprints IS 'A user whose list in user_similarities is exact and from public rows.';
COMMENT ON COLUMN internal.user_fingerprints.user_id IS 'The user.';
COMMENT ON COLUMN internal.user_fingerprints.fingerprint IS 'A hash of their rows and of the similarity settings.';

CREATE OR REPLACE TABLE internal.spare_user_neighbours (
    user_id VARCHAR, rank INTEGER, other_user_id VARCHAR, overlap INTEGER, score DOUBLE
);
COMMENT ON TABLE internal.spare_user_neighbours IS 'A neighbour just past the end of a list in user_similarities.';
COMMENT ON COLUMN internal.spare_user_neighbours.user_id IS 'The user.';
COMMENT ON COLUMN internal.spare_user_neighbours.rank IS 'From similar_users + 1.';
COMMENT ON COLUMN internal.spare_user_neighbours.other_user_id IS 'Their neighbour.';
COMMENT ON COLUMN internal.spare_user_neighbours.overlap IS 'As in user_similarities.';
COMMENT ON COLUMN internal.spare_user_neighbours.score IS 'As in user_similarities.';
