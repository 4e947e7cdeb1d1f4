-- AlterTable
ALTER TABLE "trainings" ADD COLUMN     "scorer" JSONB;

-- AlterTable
ALTER TABLE "jobs" ADD COLUMN     "endpoint" TEXT;

-- AlterTable
ALTER TABLE "workers" ADD COLUMN     "endpoints" JSONB NOT NULL DEFAULT '[]';

-- CreateTable
CREATE TABLE "ratings" (
    "evaluation_id" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "rater" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "values" JSONB NOT NULL,
    "imported" BOOLEAN NOT NULL DEFAULT false,
    "updated_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ratings_pkey" PRIMARY KEY ("evaluation_id","name","rater")
);

-- CreateTable
CREATE TABLE "scorings" (
    "id" SERIAL NOT NULL,
    "scorer_key" TEXT NOT NULL,
    "evaluation_id" INTEGER NOT NULL,
    "metric" TEXT NOT NULL,
    "variant" TEXT NOT NULL,
    "status" "status" NOT NULL,
    "error" JSONB,
    "attempts" INTEGER[] DEFAULT ARRAY[]::INTEGER[],
    "seconds" DOUBLE PRECISION,

    CONSTRAINT "scorings_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "score_requests" (
    "experiment_id" TEXT NOT NULL,
    "metric" TEXT NOT NULL,
    "sweep_id" TEXT NOT NULL,
    "scoring_id" INTEGER NOT NULL,
    "status" "status" NOT NULL,

    CONSTRAINT "score_requests_pkey" PRIMARY KEY ("experiment_id","metric")
);

-- CreateTable
CREATE TABLE "given_prompts" (
    "evaluation_id" INTEGER NOT NULL,
    "packed" JSONB NOT NULL,

    CONSTRAINT "given_prompts_pkey" PRIMARY KEY ("evaluation_id")
);

-- CreateTable
CREATE TABLE "answers" (
    "training_key" TEXT NOT NULL,
    "request" TEXT NOT NULL,
    "answer" JSONB NOT NULL,

    CONSTRAINT "answers_pkey" PRIMARY KEY ("training_key","request")
);

-- CreateIndex
CREATE INDEX "scorings_scorer_key_status_id_idx" ON "scorings"("scorer_key", "status", "id");

-- CreateIndex
CREATE UNIQUE INDEX "scorings_evaluation_id_scorer_key_variant_key" ON "scorings"("evaluation_id", "scorer_key", "variant");

-- CreateIndex
CREATE INDEX "score_requests_sweep_id_status_idx" ON "score_requests"("sweep_id", "status");

-- CreateIndex
CREATE INDEX "score_requests_scoring_id_idx" ON "score_requests"("scoring_id");

-- AddForeignKey
ALTER TABLE "ratings" ADD CONSTRAINT "ratings_evaluation_id_fkey" FOREIGN KEY ("evaluation_id") REFERENCES "evaluations"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "scorings" ADD CONSTRAINT "scorings_scorer_key_fkey" FOREIGN KEY ("scorer_key") REFERENCES "trainings"("key") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "scorings" ADD CONSTRAINT "scorings_evaluation_id_fkey" FOREIGN KEY ("evaluation_id") REFERENCES "evaluations"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "score_requests" ADD CONSTRAINT "score_requests_experiment_id_fkey" FOREIGN KEY ("experiment_id") REFERENCES "experiments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "score_requests" ADD CONSTRAINT "score_requests_scoring_id_fkey" FOREIGN KEY ("scoring_id") REFERENCES "scorings"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "given_prompts" ADD CONSTRAINT "given_prompts_evaluation_id_fkey" FOREIGN KEY ("evaluation_id") REFERENCES "evaluations"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "answers" ADD CONSTRAINT "answers_training_key_fkey" FOREIGN KEY ("training_key") REFERENCES "trainings"("key") ON DELETE CASCADE ON UPDATE CASCADE;
