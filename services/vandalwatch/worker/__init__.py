"""The Celery worker: retraining and retention."""
