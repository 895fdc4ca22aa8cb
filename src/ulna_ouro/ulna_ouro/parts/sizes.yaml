# What Ouro's printed parts are made from. Lengths are in mm, masses in g.
# The bought parts' sizes are from sellers' listings: measure yours, change the numbers, and run
#     ulna ouro parts --sizes THIS_FILE -o DIR
# A key that you leave out keeps the value that Ulna ships.
version: 1

printer:
  clearance: 0.15  # on each side of a bought part; raise it if the coupon is tight
  pilot: 0.85      # a hole that a screw taps, as a share of the screw's diameter
  bed: 180

plastic:  # PETG; PLA would fatigue in the springs
  modulus: 2100  # MPa
  density: 1.27  # g/cm³
  fill: 0.72     # a print's mass as a share of a solid one's

spring: {thickness: 1.6, width: 10.6}  # each of a link's two leaves; use whole layers
stop_angle: 89.25                      # degrees

servo:  # MG90S. Heights are along the shaft, from the base
  length: 22.8
  thickness: 12.2
  height: 22.7
  shaft_from_front: 6.0
  tab_span: 32.5       # across both tabs, before the front one is cut off
  tab_thickness: 2.5
  tab_height: 16.0     # to its underside
  tab_hole: 2.4        # beyond the case
  hump_height: 25.2
  cover_height: 26.7
  boss_height: 28.4
  spline_height: 32.1
  lead: 240
  mass: 13.4
extensions: {length: 200, servos: [1, 2, 3]}  # servo 1 is the tail's
horn: {hub_diameter: 7.0, hub_height: 4.3, thickness: 1.7, tip_width: 4.0, reach: 15.5}

# A screw's length is without its head.
horn_screw: {diameter: 2.5, length: 4, head_diameter: 4.0, head_height: 1.3}
tapping_screw: {diameter: 2, length: 8, head_diameter: 3.8, head_height: 1.3}
pivot: {diameter: 3, length: 18, head_diameter: 5.5, head_height: 2.4}
pin: {diameter: 3, length: 25, head_diameter: 5.5, head_height: 2.4}  # magnetic steel
magnet: {diameter: 6, length: 3, mass: 0.64}
contact: {diameter: 0.2, deflection: 0.5}  # spring wire, and how far a seated pin bends it

tread: {inside: 18, cord: 2.5}  # nitrile O-ring
tie: {width: 2.5, thickness: 1.1}
tape: 1.0

# The masses of the boards, other than the ESP32, are estimates that include their wires.
pack: {length: 46, width: 25, thickness: 12.5, mass: 27}
connector: {length: 25, width: 10, thickness: 6, mass: 5}  # XT30 pair and fuse
esp32: {length: 51.5, width: 28.3, thickness: 7.2, mass: 9}  # with its pins cut
imu: {length: 21.2, width: 16.4, thickness: 3.2, mass: 2.5}
ina219: {length: 25.6, width: 20.5, thickness: 3.6, mass: 2.5}
regulator: {length: 29, width: 18, thickness: 5.4, mass: 4.5}
header: {length: 20.3, width: 7.6, thickness: 18.1, mass: 3}  # with plugs and perfboard
capacitor: {diameter: 6.3, length: 11, mass: 0.6}
