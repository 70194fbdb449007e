import os

import uvicorn
from sqlalchemy import create_engine

from examples.airline.app import create_app
from examples.airline.models import seed

engine = create_engine("sqlite:///airline.db")
seed(engine)
app = create_app(os.environ.get("RECADO_MODEL", "local"), engine, "sqlite:///airline-recado.db")
uvicorn.run(app, port=int(os.environ.get("PORT", "8000")))
