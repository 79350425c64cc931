-- What a stage of capture could not handle, by transcript. It never holds transcript text.
CREATE TABLE failures (
    path    BLOB NOT NULL,
    stage   TEXT NOT NULL,
    count   INTEGER NOT NULL,
    cause   TEXT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (path, stage)
) STRICT, WITHOUT ROWID;
