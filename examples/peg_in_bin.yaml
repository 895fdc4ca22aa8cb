# A scene of your own.
#
#   ulna sim scene:=examples/peg_in_bin.yaml seed:=1 viewer:=true
#   ulna eval expert --scene examples/peg_in_bin.yaml --episodes 5
version: 1
objects:
  peg: {cylinder: [0.02, 0.035], color: [0.1, 0.6, 0.3], at: [0.23, 0.06], spread: {xy: [0.03, 0.03]}}
  bin: {tray: [0.08, 0.08, 0.02], fixed: true, color: [0.9, 0.9, 0.9], at: [0.2, -0.12]}
task: Put the peg in the bin
success: {inside: {object: peg, container: bin}}
