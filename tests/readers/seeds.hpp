// The longer sample files of readers.cpp, one or two for each format.
#pragma once

namespace seeds {

inline constexpr const char* toml = R"(# a run
particles = 1_000
dt = 0.1  # a comment
out = "a \"b\" \u00e9\\c"
start = 'C:\start.txt'
quiet = true
energy = [0.5, 0.6,
          0.7,]
receivers = [["A", 1, 2, 3], ["B", 4, 5, 6]]
)";

inline constexpr const char* lammps_data = R"(LAMMPS data file via write_data, units = lj

2 atoms
2 atom types
0 bonds
0 8 xlo xhi
0 6 ylo yhi
0 5 zlo zhi
1 0.5 -1 xy xz yz

Masses

1 1
2 4

Pair Coeffs # lj/cut

1 1 1
2 4 2 3

Atoms # full

7 1 1 0 2.25 5 4.5 1 0 -1
3 1 2 0 4.75 3 4 0 0 0

Velocities

3 1 2 3
7 -1 0 0.5
)";

inline constexpr const char* labelled_lammps_data = R"(A title
2 atoms
1 atom types
8 0 0 avec
1 6 0 bvec
0 1 5 cvec
0 0 0 abc origin

Atom Type Labels

1 Ar

PairIJ Coeffs

Ar Ar 1 1

Atoms

1 Ar 1 1 1
2 Ar 3 3 3
)";

inline constexpr const char* bonded_lammps_data =
    R"(LAMMPS data file from ergodyn 0.1.0, units = real, dimension = 3, boundary = ppf
3 atoms
1 atom types
2 bonds
2 bond types
1 angles
1 angle types
0 8 xlo xhi
0 6 ylo yhi
0 5 zlo zhi

Bond Type Labels

1 short
2 long

Masses

1 12 # C

Bond Coeffs # fene/kk

short 30 1.5 1 1
2 30 2 1 1

Angle Coeffs # cosine

1 1.5

Atoms # full

9 1 1 0.5 1 1 1
4 1 1 -0.5 2 1 1
6 1 1 0 3 1 7

Bonds

1 long 9 4
2 1 4 6

Angles

1 1 9 4 6

d_size2

4 1.1
6 0.9
9 1
)";

inline constexpr const char* lammps_dump = R"(ITEM: TIMESTEP
40
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS xy xz yz pp pp pp
-1 10 -2
2 6.5 1
3 5 0.5
ITEM: ATOMS id type x y z ix iy iz vx vy vz mass
1 1 2 3 4 0 0 0 1 2 3 1
2 2 5 4 4 1 0 -1 0 0.5 0 4
)";

inline constexpr const char* scaled_lammps_dump = R"(ITEM: UNITS
lj
ITEM: TIME
0.5
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS abc origin pp pp pp
8 0 0 0
1 6 0 0
0 1 5 0
ITEM: ATOMS element q xs ys zs
Kr 0 0.1 0.2 0.3
Ar 0 0.5 0.6 0.7
)";

inline constexpr const char* open_lammps_dump = R"(ITEM: TIMESTEP
0
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS pp fm ss
0 8
0 6
0 5
ITEM: ATOMS id mol type xu yu zu q diameter d_size
2 1 1 9 7 1 0.5 1 2
1 2 1 1 -1 3 -0.5 1.5 3
)";

inline constexpr const char* extended_xyz = R"(2
Lattice="8 0 0 1 6 0 0 1 5" Properties=species:S:1:pos:R:3:momenta:R:3:masses:R:1:id:I:1 Step=40
Ar 2 3 4 1 2 3 1 1
Kr 5 4 4 0 2 0 4 2
)";

inline constexpr const char* flat_xyz = R"(2
note="a \"b\"" Lattice = [[8,0,0],[0,6,0],[0,0,0]] origin={1 2 0} pbc="T T F" Time=0.5
1 2 3 0
2 5 4 0
)";

inline constexpr const char* slab_xyz = R"(2
Lattice="8 0 0 1 6 0 0 0 0" Properties=species:S:1:pos:R:3:momenta:R:3:masses:R:1:id:I:1:type:I:1:size:R:1 pbc="T T F" Step=40 Dimensions=3 UnitStyle=metal
Ni 2 3 4 1 2 3 58 1 1 0.5
Cu 5 4 9 0 2 0 63 2 2 1.5
)";

inline constexpr const char* cluster_xyz = R"(2
Properties=species:S:1:pos:R:3:momenta:R:3:charge:R:1:mol:I:1 pbc="F F F"
Cu 0 0 0 1 0 0 0.5 1
Ni 0 0 2.5 -1 0 0 -0.5 2
)";

inline constexpr const char* funcfl = R"(UNITS: metal
29 63.55 3.6 FCC
6 0.5 7 0.25 1.4
0 -1 -1.5 -1.8 -1.9
-2
9 5 3 1.5 0.5 0.1 0
2.0D0 1.2 0.7 0.4 0.2 0.1 0
)";

inline constexpr const char* setfl = R"(one
two

2 Ni Cu
6 0.5 6 0.25 1.25
28 58.7 3.5 fcc
0 -1 -1.5 -1.8 -1.9 -2
2 1.2 0.7 0.4 0.2 0
29 63.5 3.6 fcc
0 -2 -2.5 -2.8 -2.9 -3
3 2.2 1.7 1.4 0.2 0
9 5 3 1.5 0.5 0
8 4 2 1.5 0.5 0
7 3 1 0.5 0.1 0
)";

inline constexpr const char* finnis_sinclair = R"(one
two
three
2 Fe P
6 0.5 6 0.25 1.25
26 55.8 2.9 bcc
0 -1 -1.5 -1.8 -1.9 -2
2 1.2 0.7 0.4 0.2 0
4 2.4 1.4 0.8 0.4 0
15 31
0 -2 -2.5 -2.8 -2.9 -3
3 2.2 1.7 1.4 0.2 0
1 0.8 0.6 0.4 0.2 0
9 5 3 1.5 0.5 0
8 4 2 1.5 0.5 0
7 3 1 0.5 0.1 0
)";

inline constexpr const char* cmtsolution =
    R"( PDE 2001  1  2  3  4  5.60  34.7000  135.2000   6.4 4.2 4.2 NOWHERE
event name:     1
time shift:     2.0
half duration:  1.0
latitude:      34.7
longitude:    135.2
depth:          5.4
Mrr:  1e22
Mtt:  2e22
Mpp: -3e22
Mrt:  4e22
Mrp:  5e22
Mtp:  6e22
)";

inline constexpr const char* specfem_cmtsolution =
    R"(PDEW2001 1 2 3 4 5.60 34.7 135.2 6.4 4.2 4.2 NOWHERE
time shift: 0
half duration: 1.0
latorUTM: 34.7
longorUTM: 135.2
depth: 5.4
Mrr: 1e22
Mtt: 2e22
Mpp: 3e22
Mrt: 0
Mrp: 0
Mtp: 0
)";

inline constexpr const char* fdsn_channels =
    R"(#Network|Station|Location|Channel|Latitude|Longitude|Elevation|Depth|StartTime|EndTime
XX|A|00|BHZ|34.8|135.1|120|2|2001-01-01T00:00:00|2005-01-01T00:00:00
XX|A|00|BHN|34.8|135.1|120|2|2001-01-01T00:00:00|
YY|B||BHZ|34.6|135.3|5|0|2001-01-01T00:00:00|
)";

inline constexpr const char* model96 = R"(MODEL.01
A crust
ISOTROPIC
KGS
FLAT EARTH
1-D
CONSTANT VELOCITY
LINE08
LINE09
LINE10
LINE11
H VP VS RHO QP QS ETAP ETAS FREFP FREFS
-1 5 2.9 2.5 0.005 100 0 0 1 1
30 6.1 3.5 2.7 600 300 0 0 10 10
0 8 4.5 3.3 0 0 0 0 1 1
)";

inline constexpr const char* srf = R"(2.0
# made up
PLANE 1
135.2 34.7 2 1 2 1
0 90 0.5 0 0.5
POINTS 2
135.2 34.7 1 0 90 1e10 0.5 0.25 1e5 2
0 100 5 0 0 0 0
0 100 200 100 0
135.2 34.71 1 0 90 1e10 0.75 0.25 -1 -1
90 50 3 0 0 25 1
0 200 0
100
)";

inline constexpr const char* molden = R"([Molden Format]
[Atoms] (AU)
H 1 1 0 0 0
H 2 1 0 0 1.4
[GTO]
1 0
 s 2 1.00
  1.3 0.4
  0.2 0.7

2 0
 sp 1 1.00
  0.4 1 1
 d 1 1.00
  0.8 1

[5d]
[MO]
 Sym= A
 Ene= -0.58
 Spin= Alpha
 Occup= 2.0
  1 0.55
  2 0.55
  6 0.01
)";

inline constexpr const char* matrix_market = R"(%%MatrixMarket matrix coordinate real symmetric
% a path
4 4 3
2 1 0.5
3 2 1
4 3 -2
)";

inline constexpr const char* stellar_tracks =
    R"(initial_mass,age (Myr),type,mass,radius,luminosity,core_mass,kick
1,0,main_sequence,1,0.9,0.7,0,0
1,11000,giant,1,1.6,2,0.1,0
1,12400,giant,0.6,200,3000,0.5,0
1,12400,white_dwarf,0.5,0,0,0,0
40,0,main_sequence,40,9,2e5,0,0
40,4.9,giant,35,1500,4e5,12,0
40,5.2,helium_star,13,1.2,3e5,0,0
40,5.5,black_hole,6,0,0,0,100
)";

inline constexpr const char* numbered_stellar_tracks =
    R"(# age type initial_mass mass radius luminosity
0 0 200 200 20 4e6
0 2 10 10 1 1e5
3 6 200 0 0 0
0.7 4 10 1.4 0 0
)";

// These are recipes for HDF5 files.

inline constexpr const char* earth_grid = R"(x 2 0 1000
y 2 -500 500
z 2 0 800
vp 2x2x2 4000 4000 4100 4100 6000 6000 6100 6100
vs 2x2x2 2000 2000 2100 2100 3400 3400 3500 3500
rho 2x2x2 2600 2600 2600 2600 2700 2700 2700 2700
qp 2x2x2 80 80 80 80 150 150 150 150
qs 2x2x2 40 40 40 40 70 70 70 70
)";

inline constexpr const char* emc = R"(latitude 2 35 34
longitude 2 135 136
depth 2 0 8
vp 2x2x2 4 4 4.1 4.1 6 6 6.1 6.1
vsv 2x2x2 2 2 2.1 2.1 3.4 3.4 3.5 3.5
vsh 2x2x2 2.1 2.1 2.2 2.2 3.5 3.5 3.6 3.6
rho 2x2x2 nan 2600 2600 2600 2700 2700 2700 2700
qmu 2x2x2 40 40 40 40 70 70 70 70
)";

inline constexpr const char* snapshot = R"(radius 2 1 2
radial_velocity 2 0.1 0
tangential_velocity 2 0.2 0.1
semi_major_axis 2 0 1e-3
eccentricity 2 0 0.5
mass 2 0.5 0.3
size 2 0 1e-8
id 2 1 2
second_mass 2 0 0.2
second_size 2 0 1e-8
second_id 2 0 3
tidal_radius 1 20
)";

inline constexpr const char* cosmic =
    "CLUS_OBJ_DATA/block0_items 8 'id 'k 'm 'Reff 'r 'vr 'vt 'binind\n"
    "CLUS_OBJ_DATA/block0_values 4x8 0 0 0 0 0 0 0 0  1 0 0.5 0 1 0.1 0.2 0  2 0 0.5 0 2 0 0.1 1  "
    "0 0 0 0 1e40 0 0 0\n"
    "CLUS_BINARY_DATA/block0_values 2x11 0 0 0 0 0 0 0 0 0 0 0  1 3 0 0.3 0 4 0 0.2 0 1e-3 0.5\n";

}  // namespace seeds
