"""Small files in each dialect, written for these tests."""

BIF = """\
network "weather" { property author = me; }
variable rain { type discrete [ 2 ] { no, yes }; }
variable wind { type discrete[3] { "calm" "a breeze" >=8 }; property "position = (10, 20)" ; }
variable wet { /* the lawn */ type discrete [ 2 ] { no, yes }; }
probability ( rain ) { table 0.8, 0.2; }
probability ( wind ) { table 0.5 0.25 0.25; } // no commas
probability ( wet | rain, wind ) {
  (no, calm) 0.9, 0.1;
  (yes, "a breeze") 0.3, 0.7;
  default 0.5, 0.5;
}
"""

DSC = """\
network "fever" { version is 1.0; }
properties { type cost = real, "what it takes"; }
node flu { name: "Flu; or so"; type: discrete[2] = { "no", "yes" }; position: (1, 2); }
node cold { type: discrete[2] = { "no", "yes" }; }
node fever { type: discrete[2] = { "no", "yes" }; }
probability(flu) { 0.9, 0.1; }
probability(cold) { 0.8, 0.2; }
probability(fever | flu, cold) {
  function: max;
  (0, 0): 0.9, 0.1;
  (1, 0): 0.2, 0.8;
  (0, 1): 0.5, 0.5;
}
"""

HUGIN = """\
class plant {
  inputs = ();
  discrete node size { states = ("" ""); subtype = interval; state_values = (0 10 infinity); }
  node leaves { states = ("" ""); subtype = number; state_values = (2 4.0); }
  continuous node sun { label = "100% {sun}"; }
  continuous node growth { }
  potential (size) { data = ( 0.25 0.75 ); } % small, large
  potential (leaves |) { data = ( 0.5 0.5 ); experience = 10; }
  potential (sun) { data = normal ( -1, 4 ); }
  potential (growth | size sun) { data = ( normal ( 1 - 2e-1 * sun, 0.25 ) normal ( sun + -3, 9 ) ); }
}
"""

NETICA = """\
// ~->[DNET-1]->~
bnet river {
node TITLE1 { kind = CONSTANT; title = "A river"; };
node flow { kind = NATURE; discrete = FALSE; levels = (0, 10, INFINITY); parents = (); probs = (0.3, 0.7); };
node flood {
  discrete = TRUE; chance = DETERMIN; states = (no, yes); parents = (flow); functable = (no, #1);
  evidence = yes;
  visual V1 { center = (30, 40); link 1 { path = ((1, 2), (3, 4)); }; };
};
node harm { discrete = TRUE; states = (none, some, much); parents = (flood); probs = ((1, 0), (0.25, 0.5)); };
};
"""

XDSL = """\
<smile version="1.0" id="n"><nodes>
<cpt id="a"><state id="x"/><state id="y"/><state id="z"/><probabilities>0.2 0.3 0.5</probabilities></cpt>
<noisymax id="b"><state id="on"/><state id="off"/><parents>a</parents>
  <strengths>1 2 0</strengths><parameters>0.8 0.2 0.4 0.6 0 1 0.5 0.5</parameters></noisymax>
<deterministic id="c"><state id="t"/><state id="f"/><parents>b a</parents>
  <resultingstates>t t f f f f</resultingstates></deterministic>
</nodes></smile>
"""

XMLBIF = """\
<?XML VERSION="1.0"?>
<BIF><NETWORK><NAME>n</NAME>
<VARIABLE><NAME>a</NAME><TYPE>discrete</TYPE><VALUE>x</VALUE><VALUE>y</VALUE></VARIABLE>
<VARIABLE><NAME>b</NAME><TYPE>discrete</TYPE><VALUE>t</VALUE><VALUE>f</VALUE></VARIABLE>
<PROBABILITY><FOR>a</FOR><TABLE>0.5 0.5</TABLE></PROBABILITY>
<PROBABILITY><FOR>b</FOR><GIVEN>a</GIVEN><TABLE>0.9 0.2 0.1 0.8</TABLE></PROBABILITY>
</NETWORK></BIF>
"""

UAI = "BAYES\n2\n3 2\n2\n2 1 0\n1 1\n\n6\n0.1 0.2 0.7\n0.5 0.5 0\n\n2\n0.4 0.6\n"

GAUSSIAN_JSON = """\
{"nodes": ["y", "x"], "arcs": [["x", "y"]], "cpds": {
  "x": {"coefficients": {"(Intercept)": [1]}, "variance": [4], "parents": []},
  "y": {"coefficients": {"x": [3], "(Intercept)": [1]}, "variance": [0.25], "parents": ["x"]}}}
"""

ALL = [
    (".bif", BIF),
    (".dsc", DSC),
    (".net", HUGIN),
    (".dne", NETICA),
    (".xdsl", XDSL),
    (".xml", XMLBIF),
    (".uai", UAI),
    (".json", GAUSSIAN_JSON),
]
