"""Each table's schema and meaning, once. Parquet, checks, the UI, SQL and the docs all read it."""

# In the order of the data's flow, which `ALL` and the manual keep.
# isort: off
from cgassets.tables.schema import *
from cgassets.tables.columns import *
from cgassets.tables.labels import *
from cgassets.tables.sequences import *
from cgassets.tables.homology import *
from cgassets.tables.features import *
from cgassets.tables.folds import *
from cgassets.tables.results import *
from cgassets.tables.predictions import *
from cgassets.tables.suites import *
