"""Labels the changed words with a CRF, and scores the edit."""
