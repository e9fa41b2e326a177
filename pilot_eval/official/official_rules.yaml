# What `read_rules` in rule_changes.py finds in the official evaluators, at the revisions that
# docs/leaderboard.md lists. tests/test_forks.py compares it with the clones.
all:
  ActorBlockedTest code: cfa62d9f
  ActorBlockedTest.min_speed: '0.1'
  CollisionTest code: cb71eb68
  CollisionTest.COLLISION_RADIUS: '5'
  CollisionTest.EPSILON: '0.1'
  CollisionTest.MAX_ID_TIME: '5'
  InRouteTest code: c56aba23
  InRouteTest.MAX_ROUTE_PERCENTAGE: '30'
  InRouteTest.WINDOWS_SIZE: '5'
  InRouteTest.offroad_max: '30'
  MinimumSpeedRouteTest.RATIO: '1'
  MinimumSpeedRouteTest.WINDOWS_SIZE: '2'
  OutsideRouteLanesTest code: ea8e1dfd
  OutsideRouteLanesTest.ALLOWED_OUT_DISTANCE: '0.5'
  OutsideRouteLanesTest.MAX_VEHICLE_ANGLE: '120.0'
  OutsideRouteLanesTest.MAX_WAYPOINT_ANGLE: '150.0'
  OutsideRouteLanesTest.WINDOWS_SIZE: '3'
  QUALIFIER_SENSORS_LIMITS[sensor.camera.rgb]: '4'
  QUALIFIER_SENSORS_LIMITS[sensor.lidar.ray_cast]: '1'
  QUALIFIER_SENSORS_LIMITS[sensor.opendrive_map]: '1'
  QUALIFIER_SENSORS_LIMITS[sensor.other.gnss]: '1'
  QUALIFIER_SENSORS_LIMITS[sensor.other.imu]: '1'
  QUALIFIER_SENSORS_LIMITS[sensor.other.radar]: '2'
  QUALIFIER_SENSORS_LIMITS[sensor.speedometer]: '1'
  RouteCompletionTest code: 6baa828c
  RouteCompletionTest.DISTANCE_THRESHOLD: '10.0'
  RouteCompletionTest.PERCENTAGE_THRESHOLD: '99'
  RouteCompletionTest.WINDOWS_SIZE: '2'
  RouteScenario._create_criterion_tree code: 21ad55c8
  RouteScenario._create_timeout_behavior code: a962839b
  RouteTimeoutBehavior code: 522808f7
  RouteTimeoutBehavior.MIN_TIMEOUT: '300'
  RouteTimeoutBehavior.TIMEOUT_ROUTE_PERC: '10'
  RunningRedLightTest code: 58642cc5
  RunningRedLightTest.DISTANCE_LIGHT: '15'
  RunningStopTest code: 6389b4ae
  RunningStopTest.PROXIMITY_THRESHOLD: '4.0'
  RunningStopTest.SPEED_THRESHOLD: '0.1'
  RunningStopTest.WAYPOINT_STEP: '0.5'
  SENSORS_LIMITS[sensor.camera.rgb]: '8'
  SENSORS_LIMITS[sensor.lidar.ray_cast]: '2'
  SENSORS_LIMITS[sensor.opendrive_map]: '1'
  SENSORS_LIMITS[sensor.other.gnss]: '1'
  SENSORS_LIMITS[sensor.other.imu]: '1'
  SENSORS_LIMITS[sensor.other.radar]: '4'
  SENSORS_LIMITS[sensor.speedometer]: '1'
  ScenarioTimeout code: 90ee9621
  ScenarioTimeoutTest code: 34e8554b
  YieldToEmergencyVehicleTest code: 45d1b27f
  YieldToEmergencyVehicleTest.WAITING_TIME_THRESHOLD: '15'
  frame_rate: '20.0'
  scenario actor_flow code: 3ff1415b
  scenario blocked_intersection code: 937d901e
  scenario construction_crash_vehicle code: 184652f8
  scenario cross_bicycle_flow code: a441a8e4
  scenario invading_turn code: 55f3db70
  scenario parking_exit code: 7461b048
  scenario route_obstacles code: 4aff8664
  scenario signalized_junction_left_turn code: 2ad95818
  scenario signalized_junction_right_turn code: 9140a71d
  scenario vehicle_opens_door code: 0ae0bf3d
  scenario yield_to_emergency_vehicle code: 935c90da
  validate_sensor_configuration code: 1b411576
leaderboard 2.0:
  ActorBlockedTest.max_time: '180.0'
  MAX_ALLOWED_RADIUS_SENSOR: '3.0'
  MinimumSpeedRouteTest code: 447a8dd0
  MinimumSpeedRouteTest.checkpoints: '4'
  PENALTY_PERC_DICT[MIN_SPEED_INFRACTION]: '[0.7, ''decreases'']'
  PENALTY_PERC_DICT[OUTSIDE_ROUTE_LANES_INFRACTION]: '[0, ''increases'']'
  PENALTY_VALUE_DICT[COLLISION_PEDESTRIAN]: '0.5'
  PENALTY_VALUE_DICT[COLLISION_STATIC]: '0.65'
  PENALTY_VALUE_DICT[COLLISION_VEHICLE]: '0.6'
  PENALTY_VALUE_DICT[SCENARIO_TIMEOUT]: '0.7'
  PENALTY_VALUE_DICT[STOP_INFRACTION]: '0.8'
  PENALTY_VALUE_DICT[TRAFFIC_LIGHT_INFRACTION]: '0.7'
  PENALTY_VALUE_DICT[YIELD_TO_EMERGENCY_VEHICLE]: '0.7'
  RouteScenario._create_test_criteria code: '80801245'
  ScenarioManager._tick_scenario code: 34a2e41f
  StatisticsManager.compute_route_statistics code: a584501a
leaderboard 2.1:
  ActorBlockedTest.max_time: '180.0'
  MAX_ALLOWED_RADIUS_SENSOR: '3.0'
  MinimumSpeedRouteTest code: 447a8dd0
  MinimumSpeedRouteTest.checkpoints: '4'
  PENALTY_VALUE_DICT[COLLISION_PEDESTRIAN]: '1.0'
  PENALTY_VALUE_DICT[COLLISION_STATIC]: '0.6'
  PENALTY_VALUE_DICT[COLLISION_VEHICLE]: '0.7'
  PENALTY_VALUE_DICT[MIN_SPEED_INFRACTION]: '0.4'
  PENALTY_VALUE_DICT[SCENARIO_TIMEOUT]: '0.4'
  PENALTY_VALUE_DICT[STOP_INFRACTION]: '0.25'
  PENALTY_VALUE_DICT[TRAFFIC_LIGHT_INFRACTION]: '0.4'
  PENALTY_VALUE_DICT[YIELD_TO_EMERGENCY_VEHICLE]: '0.4'
  RouteScenario._create_test_criteria code: '80801245'
  ScenarioManager._tick_scenario code: 34a2e41f
  StatisticsManager.compute_route_statistics code: 932fe519
Bench2Drive:
  ActorBlockedTest.max_time: '60.0'
  MAX_ALLOWED_RADIUS_SENSOR: 100.0 or 3.0
  MinimumSpeedRouteTest code: 14c983a2
  MinimumSpeedRouteTest.checkpoints: '20'
  PENALTY_PERC_DICT[MIN_SPEED_INFRACTION]: '[0.7, ''unused'']'
  PENALTY_PERC_DICT[OUTSIDE_ROUTE_LANES_INFRACTION]: '[0, ''increases'']'
  PENALTY_VALUE_DICT[COLLISION_PEDESTRIAN]: '0.5'
  PENALTY_VALUE_DICT[COLLISION_STATIC]: '0.65'
  PENALTY_VALUE_DICT[COLLISION_VEHICLE]: '0.6'
  PENALTY_VALUE_DICT[SCENARIO_TIMEOUT]: '0.7'
  PENALTY_VALUE_DICT[STOP_INFRACTION]: '0.8'
  PENALTY_VALUE_DICT[TRAFFIC_LIGHT_INFRACTION]: '0.7'
  PENALTY_VALUE_DICT[YIELD_TO_EMERGENCY_VEHICLE]: '0.7'
  RouteScenario._create_test_criteria code: 35d36c16
  ScenarioManager._tick_scenario code: 3079def5
  StatisticsManager.compute_route_statistics code: a584501a
  scenario left_turn_enter_flow code: aa0d0bda
  scenario sequentially_lane_change code: bbe2af1c
  scenario t_junction code: 0ed66187
  scenario vanilla_turn code: 6eea2142
  the tick limit: '4000'
