"""Simulated data with a known network."""

from grnjax.synthetic.benchmark import Benchmark as Benchmark
from grnjax.synthetic.designs import lab_study as lab_study
from grnjax.synthetic.designs import partly_right_prior as partly_right_prior
from grnjax.synthetic.designs import scrambled as scrambled
from grnjax.synthetic.designs import shuffled_prior as shuffled_prior
from grnjax.synthetic.designs import with_batches as with_batches
from grnjax.synthetic.designs import with_library_sizes as with_library_sizes
from grnjax.synthetic.dplsq import damaged as damaged
from grnjax.synthetic.dplsq import quadratic as quadratic
from grnjax.synthetic.gfa import scale_free as scale_free
from grnjax.synthetic.kimura import kimura_four_genes as kimura_four_genes
from grnjax.synthetic.kimura import kimura_random as kimura_random
from grnjax.synthetic.nulls import NULLS as NULLS
from grnjax.synthetic.nulls import null as null
from grnjax.synthetic.realistic_study import realistic as realistic
from grnjax.synthetic.s_systems import s_system_benchmark as s_system_benchmark
