<?xml version="1.0" encoding="utf-8"?>
<routes>
  <!-- A red light, a right turn onto the avenue, and a walker who steps out. -->
  <route id="0" town="TownPilot">
    <weathers>
      <weather route_percentage="0" cloudiness="10" sun_altitude_angle="50" sun_azimuth_angle="120" />
    </weathers>
    <waypoints>
      <position x="215.0" y="-165.0" z="0.0" />
      <position x="282.0" y="-246.0" z="0.0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="230.0" y="-246.0" z="0.0" yaw="0" />
        <distance value="28" />
      </scenario>
    </scenarios>
  </route>
  <!-- A car ahead that brakes hard, an all-way stop, and a left turn. -->
  <route id="1" town="TownPilot">
    <weathers>
      <weather route_percentage="0" cloudiness="80" sun_altitude_angle="35" sun_azimuth_angle="200" />
    </weathers>
    <waypoints>
      <position x="215.0" y="-275.0" z="0.0" />
      <position x="145.0" y="-379.0" z="0.0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="215.0" y="-295.0" z="0.0" yaw="270" />
      </scenario>
    </scenarios>
  </route>
  <!-- At dusk: debris on a winding road, a tight bend, a walker, a stop sign and a right turn. -->
  <route id="2" town="TownPilot">
    <weathers>
      <weather route_percentage="0" cloudiness="30" sun_altitude_angle="6" sun_azimuth_angle="20" fog_density="10" />
    </weathers>
    <waypoints>
      <position x="319.0" y="-375.0" z="0.0" />
      <position x="415.0" y="-330.0" z="0.0" />
      <position x="355.0" y="-258.0" z="0.0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="324.0" y="-375.0" z="0.0" yaw="0" />
      </scenario>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="415.0" y="-345.0" z="0.0" yaw="90" />
        <distance value="25" />
      </scenario>
    </scenarios>
  </route>
</routes>
