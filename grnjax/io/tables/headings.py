"""What the heading of a row or column says about it."""

import re
from functools import lru_cache
from string import digits
from unicodedata import normalize

_SUFFIX = r"( ?(id|ids|name|names|no|nr|num|number|label))?"
_WHEN = (
    r"((sampl(e|ing)|collection|harvest|elapsed|incubation|treatment|exposure|stimulation"
    r"|infection|induction|differentiation|zeitgeber|circadian|clock) ?)"
)
_ROLES = {
    "pseudotime": r"[a-z ]*(pseudo ?time|latent time)[\w ]*|ptime",
    "unit": r"(time ?(point )?)?units?( of time)?",
    "date": rf"{_WHEN}?date( ?time| of (sampling|collection|harvest))?",
    "time": rf"{_WHEN}?(times?|time ?(points?|stamp)|zt|hours?|hrs?|minutes?|mins|days?|seconds"
    r"|weeks?|months?|[hd]p[if]|duration|elapsed)( [a-z ]+)?|t (s|sec|min|h|hr|d)",
    "sample": rf"(samples?|arrays?|lib(rary)?|barcode|cell|geo accession|title){_SUFFIX}"
    r"|cond ?name",
    "condition": r"(conditions?|cond|treatments?|groups?|genotype|strain|cell line|tissue|medium"
    rf"|drug|diet|ecotype|dose|branch|lineage|agent|protocol|infection){_SUFFIX}",
    "replicate": rf"((bio(logical)?|tech(nical)?) ?)?(replicates?|repl?|repeat){_SUFFIX}"
    rf"|(mouse|animal){_SUFFIX}",
    "subject": r"(subject|patient|donor|individual|participant|culture|series|time series"
    rf"|experiment|exp|run|trajectory){_SUFFIX}",
    "batch": rf"(batch|platform){_SUFFIX}",
    "knockout": r"knock ?outs?|ko|deletion|perturbations?",
    "knockdown": r"knock ?downs?|kd",
    "overexpression": r"over ?expression|oe",
    "stimulus": r"stimul(us|i)( .+)?|(inducer|iptg|atc|(l )?arabinose|doxycycline|tamoxifen)"
    r"( conc| concentration| dose)?( [mnuμ]m| [mnuμ]g ml)?",
    "environment": r"temp(erature)?( c)?|od ?\d*( ?nm)?|optical density|absorbance|growth rate"
    r"|cell density|viability",
    "gene": rf"(genes?|probes?|probe ?set|transcript|feature|orf|locus|target|detector){_SUFFIX}"
    r"|((gene|hgnc|mgi) ?)?symbol|identifier|id ref|locus tag|tracking id|gene short name|variable"
    r"|(ensembl|entrez|external)( ?gene)?( ?(id|name))?|systematic ?name",
    "value": r"values?|(gene |relative |normali[sz]ed )?(expression|expr|counts?|level|abundance)"
    r"|tpm|fpkm|rpkm|cpm|intensity|signal|rq|fold change|log ?2? ?(expression|ratio)",
    "cycles": r"(mean |avg )?(d|dd|delta |delta delta |δ|δδ)?(c[tqpт]|crt)( mean| value)?",
    "annotation": r"(gene |transcript |exon |eff |effective ?)?(length|start|end|width)( position)?"
    r"|chr|chrom|chromosome( name)?|seqnames|strand|gc( content| percent)?|description|notes?"
    r"|comments?|(gene )?(bio)?type|base ?mean[ab]?|log ?cpm|ave ?expr|dispersion|cluster|index"
    r"|(.+ )?(log ?2? ?(fc|fold ?change)|lfc ?se|(adj )?[pq] ?(val|value|adj)|fdr)( .+)?|stat"
    r"|rin|lib(rary)? size|(size|norm) factors?|unnamed \d+|cycle (nr|no|number)|code ?class",
    "vessel": rf"(well|plate|flask|tube|lane)( position|{_SUFFIX})",
    "summary": r"(grand |sub ?)?totals?( [a-z ]+)?|sum|(.+ )?(mean|average|avg|median)"
    r"|(.+ )?(st ?dev|std|sem|variance)|.+ (sd|se)|n (unmapped|multimapping|nofeature|ambiguous)",
}
_PATTERN = re.compile("|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items()))

TIMES = {"time", "pseudotime"}
PERTURBATIONS = ("knockout", "knockdown", "overexpression")
GROUPS = ("condition", "subject", "replicate", "batch")
DESIGN = {*TIMES, *PERTURBATIONS, *GROUPS, "sample", "stimulus", "unit", "date"}
SURROUNDINGS = {"environment", "vessel"}
NOT_DATA = {"annotation", "summary", *SURROUNDINGS}
RUNS = re.compile(r"exp|run|trajectory|.*(series|course)")  # subjects that may differ in anything
ROW_NUMBERS = {"", "no", "nr", "id", "row", "order", "x"}
# These name a time only where nothing else does, since they also name genes.
SHORT_TIMES = {"t", "h", "d", "s", "min", "sec", "tp", "age"}


def words(heading: str) -> str:
    """A heading in lower case, without punctuation or a remark in brackets."""
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=.)[(\[].*", "", heading)).strip().casefold()


def without_slips(name: str) -> str:
    """What two spellings of one name share, such as "heat-shock" and "Heat shock."."""
    return re.sub(r"(?<=[^\W\d_])[ _-](?=[^\W_])|\.(?!\d)", "", normalize("NFKC", name).casefold())


def role(heading: str) -> str:
    """A key of `_ROLES`, or "" for any other heading, such as a gene's name."""
    stem = heading.rstrip(digits)  # a genome's identifiers then share a few entries of the cache
    return _role(stem if stem == heading else f"{stem}0")


@lru_cache(maxsize=1 << 16)
def _role(heading: str) -> str:
    if heading.startswith("__") or heading == "SD":  # HTSeq's __no_feature; sd is a fly gene
        return "summary"
    if heading == "pH" or re.match("T ?[°º∞]", heading):  # ph is one too; T° is a plate reader's
        return "environment"
    match = None if heading.startswith(("=", "<", "@")) else _PATTERN.fullmatch(words(heading))
    if match and match.lastgroup == "time" and re.search(r"series|course", match[0]):
        return "subject"
    return "" if match is None or heading == "ct" else match.lastgroup or ""
