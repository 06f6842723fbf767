"""The Inferelator's default workflow (activities and BBSR) on a folder that `splits` wrote.

It runs in an environment of its own, made with `pip install inferelator`.
"""

import sys
import time
from pathlib import Path

from inferelator import MPControl, inferelator_workflow

folder = Path(sys.argv[1])
MPControl.set_multiprocess_engine("local")
workflow = inferelator_workflow(regression="bbsr", workflow="tfa")
workflow.set_file_paths(
    input_dir=str(folder),
    output_dir=str(folder / "out"),
    expression_matrix_file="expression.tsv",
    tf_names_file="regulators.txt",
    meta_data_file="samples.tsv",
    priors_file="prior.tsv",
    gold_standard_file="prior.tsv",
)
workflow.set_file_properties(expression_matrix_columns_are_genes=True)
workflow.set_run_parameters(random_seed=0)
targets = (folder / "targets.txt").read_text().split()

start = time.process_time()
workflow.startup()
# Activities come from all genes, but as in grnjax only the scored ones are regressed.
workflow.response.trim_genes(remove_constant_genes=False, trim_gene_list=targets)
workflow.priors_data = workflow.priors_data.reindex(workflow.response.gene_names).fillna(0)
_, explained, *_ = workflow.run_regression()
seconds = time.process_time() - start

# The workflow's own confidence is this sum of ranks, rescaled.
ranks = sum(bootstrap.stack().rank().unstack() for bootstrap in explained)
ranks.T.to_csv(folder / "scores.tsv", sep="\t")
print(seconds)
