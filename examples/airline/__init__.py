"""An airline: FastAPI and the SQLAlchemy ORM. See docs/fastapi.md."""
