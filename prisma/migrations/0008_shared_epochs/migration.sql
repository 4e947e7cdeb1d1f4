-- AlterTable
ALTER TABLE "trainings" ADD COLUMN     "lineage" TEXT;

-- AlterTable
ALTER TABLE "jobs" ADD COLUMN     "epochs" INTEGER,
ADD COLUMN     "lineage" TEXT;

-- AlterTable
ALTER TABLE "curve_points" ADD COLUMN     "loss" DOUBLE PRECISION;

-- CreateIndex
CREATE INDEX "jobs_lineage_epochs_idx" ON "jobs"("lineage", "epochs");
