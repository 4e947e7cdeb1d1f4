-- AlterTable
ALTER TABLE "dataset_changes" ADD COLUMN     "listed" BOOLEAN NOT NULL DEFAULT true,
ADD COLUMN     "test_columns" TEXT,
ADD COLUMN     "train_columns" TEXT,
ADD COLUMN     "validation_columns" TEXT;

-- AddForeignKey
ALTER TABLE "dataset_changes" ADD CONSTRAINT "dataset_changes_train_columns_fkey" FOREIGN KEY ("train_columns") REFERENCES "dataset_files"("hash") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "dataset_changes" ADD CONSTRAINT "dataset_changes_validation_columns_fkey" FOREIGN KEY ("validation_columns") REFERENCES "dataset_files"("hash") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "dataset_changes" ADD CONSTRAINT "dataset_changes_test_columns_fkey" FOREIGN KEY ("test_columns") REFERENCES "dataset_files"("hash") ON DELETE RESTRICT ON UPDATE CASCADE;
