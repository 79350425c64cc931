-- Whether a claim has marked the fact private.
ALTER TABLE facts ADD COLUMN private INTEGER NOT NULL DEFAULT 0;
