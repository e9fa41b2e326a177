"""The props that scenarios use, by their names after `static.prop.`.

Each has its length, width and height in CARLA 0.9.15, as the Scenic project measured them.
"""

PROP_SIZES_M = {
    "advertisement": (1.55, 0.29, 2.44),
    "busstop": (3.88, 1.89, 2.74),
    "busstoplb": (1.89, 3.88, 2.74),
    "container": (1.93, 1.01, 1.71),
    "foodcart": (2.28, 4.64, 3.57),
    "haybale": (1.25, 1.19, 1.19),
    "haybalelb": (1.25, 1.19, 1.19),
    "vendingmachine": (0.87, 1.10, 2.11),
    "streetbarrier": (1.21, 0.37, 1.07),
    "trafficwarning": (2.37, 2.87, 3.57),
    "warningaccident": (1.31, 1.06, 1.86),
    "warningconstruction": (1.31, 1.06, 1.86),
    "constructioncone": (0.34, 0.34, 0.59),
    "trafficcone01": (0.88, 0.88, 1.13),
    "trafficcone02": (0.46, 0.39, 1.18),
    "dirtdebris01": (1.86, 1.51, 0.15),
    "dirtdebris02": (1.86, 1.51, 0.15),
    "dirtdebris03": (1.86, 1.51, 0.19),
}
