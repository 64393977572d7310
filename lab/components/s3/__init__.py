"""S3, served by MinIO unless the lab file names another store."""
