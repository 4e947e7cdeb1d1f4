-- A worker of release 0.1.0 that is left running would pass over the settings that it does not know, and record a
-- wrong result under their key. It chooses a job by this column, and so now gets none.
ALTER TABLE "jobs" RENAME COLUMN "engine_version" TO "needed_engine";
