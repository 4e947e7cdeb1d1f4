-- CreateTable
CREATE TABLE "added_scores" (
    "id" SERIAL NOT NULL,
    "evaluation_id" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "variant" TEXT NOT NULL,
    "summary" JSONB NOT NULL,
    "rows" JSONB NOT NULL,
    "imported" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "added_scores_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "added_scores_evaluation_id_name_variant_key" ON "added_scores"("evaluation_id", "name", "variant");

-- AddForeignKey
ALTER TABLE "added_scores" ADD CONSTRAINT "added_scores_evaluation_id_fkey" FOREIGN KEY ("evaluation_id") REFERENCES "evaluations"("id") ON DELETE CASCADE ON UPDATE CASCADE;
