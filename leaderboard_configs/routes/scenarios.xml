<?xml version='1.0' encoding='utf-8'?>
<routes>
  <route id="0" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="30" precipitation_deposits="30" wetness="30" wind_intensity="60" fog_density="2" sun_altitude_angle="-10" sun_azimuth_angle="316" />
    </weathers>
    <waypoints>
      <position x="1314.38" y="-560.36" z="0.00" />
      <position x="1314.38" y="-535.36" z="0.00" />
      <position x="1314.38" y="-510.36" z="0.00" />
      <position x="1314.38" y="-485.36" z="0.00" />
      <position x="1314.38" y="-460.36" z="0.00" />
      <position x="1314.38" y="-441.36" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="1314.38" y="-556.36" z="0.00" yaw="90.0" />
        <distance value="55" />
        <speed value="60" />
      </scenario>
    </scenarios>
  </route>
  <route id="1" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="40" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" fog_density="30" sun_altitude_angle="45" sun_azimuth_angle="286" />
    </weathers>
    <waypoints>
      <position x="1171.88" y="-651.73" z="0.00" />
      <position x="1166.99" y="-676.84" z="0.00" />
      <position x="1149.68" y="-695.85" z="0.00" />
      <position x="1124.96" y="-702.88" z="0.00" />
      <position x="1099.96" y="-702.88" z="0.00" />
      <position x="1073.96" y="-702.88" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="AccidentTwoWays_1" type="AccidentTwoWays">
        <trigger_point x="1171.88" y="-655.73" z="0.00" yaw="-90.0" />
        <distance value="62" />
        <frequency from="60" to="128" />
      </scenario>
    </scenarios>
  </route>
  <route id="2" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="100" fog_density="100" sun_altitude_angle="70" sun_azimuth_angle="133" />
    </weathers>
    <waypoints>
      <position x="684.12" y="-548.49" z="0.00" />
      <position x="684.12" y="-523.49" z="0.00" />
      <position x="684.12" y="-505.49" z="0.00" />
      <position x="669.84" y="-490.62" z="0.00" />
      <position x="644.84" y="-490.62" z="0.00" />
      <position x="631.84" y="-490.62" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="684.12" y="-544.49" z="0.00" yaw="90.0" />
      </scenario>
    </scenarios>
  </route>
  <route id="3" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="30" fog_density="3" sun_altitude_angle="2" sun_azimuth_angle="278" />
    </weathers>
    <waypoints>
      <position x="1171.21" y="-805.37" z="0.00" />
      <position x="1195.15" y="-803.17" z="0.00" />
      <position x="1218.38" y="-797.03" z="0.00" />
      <position x="1240.28" y="-787.11" z="0.00" />
      <position x="1260.23" y="-773.71" z="0.00" />
      <position x="1275.73" y="-759.31" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="1175.06" y="-805.29" z="0.00" yaw="2.0" />
        <distance value="63" />
        <speed value="60" />
      </scenario>
    </scenarios>
  </route>
  <route id="4" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" fog_density="10" sun_altitude_angle="70" sun_azimuth_angle="149" />
    </weathers>
    <waypoints>
      <position x="223.90" y="-688.39" z="0.00" />
      <position x="244.01" y="-699.05" z="0.00" />
      <position x="268.88" y="-699.12" z="0.00" />
      <position x="293.88" y="-699.12" z="0.00" />
      <position x="318.88" y="-699.12" z="0.00" />
      <position x="331.88" y="-699.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacleTwoWays_1" type="ConstructionObstacleTwoWays">
        <trigger_point x="226.41" y="-691.18" z="0.00" yaw="-44.2" />
        <distance value="54" />
        <frequency from="37" to="95" />
      </scenario>
    </scenarios>
  </route>
  <route id="5" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="30" fog_density="10" sun_altitude_angle="45" sun_azimuth_angle="46" />
    </weathers>
    <waypoints>
      <position x="940.88" y="-263.55" z="0.00" />
      <position x="940.88" y="-288.55" z="0.00" />
      <position x="940.88" y="-313.55" z="0.00" />
      <position x="940.88" y="-338.55" z="0.00" />
      <position x="940.88" y="-357.55" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="940.88" y="-267.55" z="0.00" yaw="-90.0" />
      </scenario>
    </scenarios>
  </route>
  <route id="6" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="30" fog_density="0" sun_altitude_angle="2" sun_azimuth_angle="82" />
    </weathers>
    <waypoints>
      <position x="469.50" y="-422.39" z="0.00" />
      <position x="473.57" y="-447.38" z="0.00" />
      <position x="473.88" y="-465.50" z="0.00" />
      <position x="487.72" y="-479.38" z="0.00" />
      <position x="512.72" y="-479.38" z="0.00" />
      <position x="525.72" y="-479.38" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="CrossingBicycleFlow_1" type="CrossingBicycleFlow">
        <trigger_point x="470.46" y="-426.33" z="0.00" yaw="-77.1" />
        <start_actor_flow x="433.25" y="-476.15" z="0.00" />
        <flow_speed value="6" />
        <source_dist_interval from="8" to="28" />
      </scenario>
    </scenarios>
  </route>
  <route id="7" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="100" fog_density="60" sun_altitude_angle="90" sun_azimuth_angle="260" />
    </weathers>
    <waypoints>
      <position x="472.02" y="-902.84" z="0.00" />
      <position x="470.12" y="-877.61" z="0.00" />
      <position x="470.12" y="-852.61" z="0.00" />
      <position x="470.12" y="-840.61" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="471.34" y="-898.83" z="0.00" yaw="98.6" />
        <distance value="28" />
        <crossing_angle value="9" />
        <blocker_model value="static.prop.foodcart" />
      </scenario>
    </scenarios>
  </route>
  <route id="8" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="80" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" fog_density="10" sun_altitude_angle="2" sun_azimuth_angle="309" />
    </weathers>
    <waypoints>
      <position x="450.87" y="-96.54" z="0.00" />
      <position x="431.19" y="-82.45" z="0.00" />
      <position x="407.83" y="-76.13" z="0.00" />
      <position x="383.00" y="-75.88" z="0.00" />
      <position x="380.00" y="-75.88" z="0.00" />
      <position x="304.43" y="-69.12" z="0.00" />
      <position x="279.43" y="-69.12" z="0.00" />
      <position x="254.43" y="-69.12" z="0.00" />
      <position x="229.43" y="-69.12" z="0.00" />
      <position x="216.43" y="-69.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="EnterActorFlow_1" type="EnterActorFlow">
        <trigger_point x="448.08" y="-93.82" z="0.00" yaw="137.4" />
        <start_actor_flow x="458.00" y="-69.12" z="0.00" />
        <end_actor_flow x="216.00" y="-69.12" z="0.00" />
        <flow_speed value="17" />
        <source_dist_interval from="31" to="82" />
      </scenario>
    </scenarios>
  </route>
  <route id="9" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="60" fog_density="30" sun_altitude_angle="45" sun_azimuth_angle="13" />
    </weathers>
    <waypoints>
      <position x="917.87" y="-96.54" z="0.00" />
      <position x="898.19" y="-82.45" z="0.00" />
      <position x="874.83" y="-76.13" z="0.00" />
      <position x="850.00" y="-75.88" z="0.00" />
      <position x="847.00" y="-75.88" z="0.00" />
      <position x="771.09" y="-72.88" z="0.00" />
      <position x="746.09" y="-72.88" z="0.00" />
      <position x="739.09" y="-72.88" z="0.00" />
      <position x="728.09" y="-69.12" z="0.00" />
      <position x="703.09" y="-69.12" z="0.00" />
      <position x="683.09" y="-69.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="EnterActorFlowV2_1" type="EnterActorFlowV2">
        <trigger_point x="915.08" y="-93.82" z="0.00" yaw="137.4" />
        <start_actor_flow x="925.00" y="-69.12" z="0.00" />
        <end_actor_flow x="683.00" y="-69.12" z="0.00" />
        <flow_speed value="19" />
        <source_dist_interval from="34" to="85" />
      </scenario>
    </scenarios>
  </route>
  <route id="10" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="70" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="60" fog_density="10" sun_altitude_angle="2" sun_azimuth_angle="234" />
    </weathers>
    <waypoints>
      <position x="547.02" y="-982.75" z="0.00" />
      <position x="571.07" y="-987.43" z="0.00" />
      <position x="595.56" y="-986.42" z="0.00" />
      <position x="619.14" y="-979.76" z="0.00" />
      <position x="635.67" y="-971.15" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="550.78" y="-983.87" z="0.00" yaw="-15.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="11" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="80" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="60" fog_density="100" sun_altitude_angle="45" sun_azimuth_angle="7" />
    </weathers>
    <waypoints>
      <position x="74.82" y="-183.29" z="0.00" />
      <position x="71.77" y="-207.13" z="0.00" />
      <position x="71.62" y="-231.88" z="0.00" />
      <position x="71.62" y="-256.88" z="0.00" />
      <position x="71.62" y="-281.88" z="0.00" />
      <position x="71.62" y="-306.88" z="0.00" />
      <position x="71.62" y="-322.88" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="HazardAtSideLane_1" type="HazardAtSideLane">
        <trigger_point x="74.07" y="-187.07" z="0.00" yaw="-100.5" />
        <distance value="42" />
        <bicycle_speed value="10" />
        <bicycle_drive_distance value="60" />
        <frequency value="86" />
      </scenario>
    </scenarios>
  </route>
  <route id="12" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="0" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" fog_density="100" sun_altitude_angle="45" sun_azimuth_angle="61" />
    </weathers>
    <waypoints>
      <position x="217.88" y="-580.71" z="0.00" />
      <position x="217.88" y="-605.71" z="0.00" />
      <position x="217.88" y="-630.71" z="0.00" />
      <position x="217.88" y="-655.71" z="0.00" />
      <position x="219.34" y="-679.95" z="0.00" />
      <position x="234.69" y="-696.75" z="0.00" />
      <position x="251.59" y="-699.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="HazardAtSideLaneTwoWays_1" type="HazardAtSideLaneTwoWays">
        <trigger_point x="217.88" y="-584.71" z="0.00" yaw="-90.0" />
        <distance value="44" />
        <bicycle_speed value="10" />
        <bicycle_drive_distance value="60" />
        <frequency value="84" />
      </scenario>
    </scenarios>
  </route>
  <route id="13" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="0" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="30" fog_density="30" sun_altitude_angle="30" sun_azimuth_angle="149" />
    </weathers>
    <waypoints>
      <position x="468.00" y="-69.12" z="0.00" />
      <position x="443.00" y="-69.12" z="0.00" />
      <position x="418.00" y="-69.12" z="0.00" />
      <position x="393.00" y="-69.12" z="0.00" />
      <position x="380.00" y="-69.12" z="0.00" />
      <position x="304.00" y="-69.12" z="0.00" />
      <position x="279.00" y="-69.12" z="0.00" />
      <position x="254.00" y="-69.12" z="0.00" />
      <position x="229.00" y="-69.12" z="0.00" />
      <position x="216.00" y="-69.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="HighwayCutIn_1" type="HighwayCutIn">
        <trigger_point x="464.00" y="-69.12" z="0.00" yaw="-180.0" />
        <other_actor_location x="443.61" y="-90.06" z="0.00" />
      </scenario>
    </scenarios>
  </route>
  <route id="14" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" fog_density="2" sun_altitude_angle="90" sun_azimuth_angle="56" />
    </weathers>
    <waypoints>
      <position x="1213.77" y="-71.99" z="0.00" />
      <position x="1189.69" y="-66.69" z="0.00" />
      <position x="1180.85" y="-65.77" z="0.00" />
      <position x="1170.00" y="-69.12" z="0.00" />
      <position x="1145.00" y="-69.12" z="0.00" />
      <position x="1120.00" y="-69.12" z="0.00" />
      <position x="1107.00" y="-69.12" z="0.00" />
      <position x="1031.43" y="-75.88" z="0.00" />
      <position x="1008.45" y="-75.88" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="HighwayExit_1" type="HighwayExit">
        <trigger_point x="1209.99" y="-70.87" z="0.00" yaw="164.3" />
        <start_actor_flow x="1230.62" y="-82.47" z="0.00" />
        <end_actor_flow x="993.00" y="-69.12" z="0.00" />
        <flow_speed value="13" />
        <source_dist_interval from="23" to="56" />
      </scenario>
    </scenarios>
  </route>
  <route id="15" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="60" fog_density="30" sun_altitude_angle="30" sun_azimuth_angle="97" />
    </weathers>
    <waypoints>
      <position x="529.61" y="-702.88" z="0.00" />
      <position x="504.61" y="-702.88" z="0.00" />
      <position x="486.61" y="-702.88" z="0.00" />
      <position x="470.12" y="-686.62" z="0.00" />
      <position x="470.12" y="-661.62" z="0.00" />
      <position x="470.12" y="-648.62" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="InterurbanActorFlow_1" type="InterurbanActorFlow">
        <trigger_point x="525.61" y="-702.88" z="0.00" yaw="180.0" />
        <start_actor_flow x="309.39" y="-699.12" z="0.00" />
        <end_actor_flow x="544.39" y="-699.12" z="0.00" />
        <flow_speed value="15" />
        <source_dist_interval from="27" to="72" />
      </scenario>
    </scenarios>
  </route>
  <route id="16" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="10" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="100" fog_density="0" sun_altitude_angle="8" sun_azimuth_angle="292" />
    </weathers>
    <waypoints>
      <position x="413.31" y="-242.06" z="0.00" />
      <position x="438.33" y="-238.40" z="0.00" />
      <position x="456.44" y="-238.12" z="0.00" />
      <position x="473.88" y="-254.83" z="0.00" />
      <position x="472.99" y="-280.01" z="0.00" />
      <position x="470.84" y="-293.02" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="InterurbanAdvancedActorFlow_1" type="InterurbanAdvancedActorFlow">
        <trigger_point x="417.27" y="-241.20" z="0.00" yaw="11.6" />
        <start_actor_flow x="452.55" y="-351.22" z="0.00" />
        <end_actor_flow x="470.12" y="-150.56" z="0.00" />
        <flow_speed value="16" />
        <source_dist_interval from="29" to="80" />
      </scenario>
    </scenarios>
  </route>
  <route id="17" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="30" fog_density="100" sun_altitude_angle="70" sun_azimuth_angle="51" />
    </weathers>
    <waypoints>
      <position x="661.45" y="-953.71" z="0.00" />
      <position x="642.74" y="-970.87" z="0.00" />
      <position x="620.58" y="-983.23" z="0.00" />
      <position x="596.15" y="-990.12" z="0.00" />
      <position x="570.79" y="-991.17" z="0.00" />
      <position x="550.76" y="-987.75" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="InvadingTurn_1" type="InvadingTurn">
        <trigger_point x="658.73" y="-956.74" z="0.00" yaw="227.1" />
        <distance value="71" />
        <offset value="0.2" />
      </scenario>
    </scenarios>
  </route>
  <route id="18" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="80" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="30" fog_density="100" sun_altitude_angle="90" sun_azimuth_angle="122" />
    </weathers>
    <waypoints>
      <position x="450.87" y="-96.54" z="0.00" />
      <position x="431.19" y="-82.45" z="0.00" />
      <position x="407.83" y="-76.13" z="0.00" />
      <position x="383.00" y="-75.88" z="0.00" />
      <position x="380.00" y="-75.88" z="0.00" />
      <position x="304.43" y="-69.12" z="0.00" />
      <position x="279.43" y="-69.12" z="0.00" />
      <position x="254.43" y="-69.12" z="0.00" />
      <position x="229.43" y="-69.12" z="0.00" />
      <position x="216.43" y="-69.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="MergerIntoSlowTraffic_1" type="MergerIntoSlowTraffic">
        <trigger_point x="448.08" y="-93.82" z="0.00" yaw="137.4" />
        <start_actor_flow x="458.00" y="-69.12" z="0.00" />
        <end_actor_flow x="216.00" y="-69.12" z="0.00" />
        <flow_speed value="12" />
        <source_dist_interval from="22" to="48" />
      </scenario>
    </scenarios>
  </route>
  <route id="19" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="0" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="100" fog_density="60" sun_altitude_angle="-10" sun_azimuth_angle="235" />
    </weathers>
    <waypoints>
      <position x="917.87" y="-96.54" z="0.00" />
      <position x="898.19" y="-82.45" z="0.00" />
      <position x="874.83" y="-76.13" z="0.00" />
      <position x="850.00" y="-75.88" z="0.00" />
      <position x="847.00" y="-75.88" z="0.00" />
      <position x="771.09" y="-72.88" z="0.00" />
      <position x="746.09" y="-72.88" z="0.00" />
      <position x="739.09" y="-72.88" z="0.00" />
      <position x="728.09" y="-69.12" z="0.00" />
      <position x="703.09" y="-69.12" z="0.00" />
      <position x="683.09" y="-69.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="MergerIntoSlowTrafficV2_1" type="MergerIntoSlowTrafficV2">
        <trigger_point x="915.08" y="-93.82" z="0.00" yaw="137.4" />
        <start_actor_flow x="925.00" y="-69.12" z="0.00" />
        <end_actor_flow x="683.00" y="-69.12" z="0.00" />
        <flow_speed value="8" />
        <source_dist_interval from="14" to="33" />
      </scenario>
    </scenarios>
  </route>
  <route id="20" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="70" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="30" fog_density="10" sun_altitude_angle="2" sun_azimuth_angle="298" />
    </weathers>
    <waypoints>
      <position x="414.39" y="-699.12" z="0.00" />
      <position x="439.39" y="-699.12" z="0.00" />
      <position x="457.39" y="-699.12" z="0.00" />
      <position x="473.88" y="-715.38" z="0.00" />
      <position x="473.88" y="-740.38" z="0.00" />
      <position x="473.88" y="-753.38" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="NonSignalizedJunctionLeftTurn_1" type="NonSignalizedJunctionLeftTurn">
        <trigger_point x="418.39" y="-699.12" z="0.00" yaw="-0.0" />
        <flow_speed value="13" />
        <source_dist_interval from="23" to="54" />
      </scenario>
    </scenarios>
  </route>
  <route id="21" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="30" fog_density="2" sun_altitude_angle="-10" sun_azimuth_angle="313" />
    </weathers>
    <waypoints>
      <position x="470.12" y="-758.61" z="0.00" />
      <position x="470.12" y="-733.61" z="0.00" />
      <position x="470.12" y="-715.61" z="0.00" />
      <position x="486.38" y="-699.12" z="0.00" />
      <position x="511.38" y="-699.12" z="0.00" />
      <position x="524.38" y="-699.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="NonSignalizedJunctionLeftTurnEnterFlow_1" type="NonSignalizedJunctionLeftTurnEnterFlow">
        <trigger_point x="470.12" y="-754.61" z="0.00" yaw="90.0" />
        <flow_speed value="14" />
        <source_dist_interval from="25" to="60" />
      </scenario>
    </scenarios>
  </route>
  <route id="22" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="30" precipitation_deposits="30" wetness="30" wind_intensity="60" fog_density="2" sun_altitude_angle="45" sun_azimuth_angle="134" />
    </weathers>
    <waypoints>
      <position x="413.31" y="-242.06" z="0.00" />
      <position x="438.33" y="-238.40" z="0.00" />
      <position x="456.44" y="-238.12" z="0.00" />
      <position x="470.12" y="-225.17" z="0.00" />
      <position x="470.12" y="-200.17" z="0.00" />
      <position x="470.12" y="-187.17" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="NonSignalizedJunctionRightTurn_1" type="NonSignalizedJunctionRightTurn">
        <trigger_point x="417.27" y="-241.20" z="0.00" yaw="11.6" />
        <flow_speed value="15" />
        <source_dist_interval from="27" to="65" />
      </scenario>
    </scenarios>
  </route>
  <route id="23" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="70" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="60" fog_density="60" sun_altitude_angle="45" sun_azimuth_angle="50" />
    </weathers>
    <waypoints>
      <position x="743.68" y="-702.88" z="0.00" />
      <position x="718.68" y="-702.88" z="0.00" />
      <position x="700.68" y="-702.88" z="0.00" />
      <position x="671.68" y="-702.88" z="0.00" />
      <position x="646.68" y="-702.88" z="0.00" />
      <position x="633.68" y="-702.88" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="739.68" y="-702.88" z="0.00" yaw="180.0" />
        <direction value="left" />
      </scenario>
    </scenarios>
  </route>
  <route id="24" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="10" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="30" fog_density="100" sun_altitude_angle="45" sun_azimuth_angle="135" />
    </weathers>
    <waypoints>
      <position x="530.56" y="-241.88" z="0.00" />
      <position x="505.56" y="-241.88" z="0.00" />
      <position x="487.56" y="-241.88" z="0.00" />
      <position x="456.56" y="-241.88" z="0.00" />
      <position x="431.79" y="-242.72" z="0.00" />
      <position x="419.10" y="-244.65" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleTakingPriority_1" type="OppositeVehicleTakingPriority">
        <trigger_point x="526.56" y="-241.88" z="0.00" yaw="180.0" />
        <direction value="left" />
      </scenario>
    </scenarios>
  </route>
  <route id="25" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="60" fog_density="3" sun_altitude_angle="70" sun_azimuth_angle="233" />
    </weathers>
    <waypoints>
      <position x="1314.38" y="-385.36" z="0.00" />
      <position x="1314.38" y="-360.36" z="0.00" />
      <position x="1314.38" y="-335.36" z="0.00" />
      <position x="1314.38" y="-310.36" z="0.00" />
      <position x="1314.38" y="-285.36" z="0.00" />
      <position x="1314.38" y="-267.36" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="1314.38" y="-381.36" z="0.00" yaw="90.0" />
        <distance value="69" />
        <speed value="60" />
      </scenario>
    </scenarios>
  </route>
  <route id="26" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="80" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="60" fog_density="2" sun_altitude_angle="8" sun_azimuth_angle="276" />
    </weathers>
    <waypoints>
      <position x="217.88" y="-585.71" z="0.00" />
      <position x="217.88" y="-610.71" z="0.00" />
      <position x="217.88" y="-635.71" z="0.00" />
      <position x="217.88" y="-660.71" z="0.00" />
      <position x="219.99" y="-681.70" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacleTwoWays_1" type="ParkedObstacleTwoWays">
        <trigger_point x="217.88" y="-589.71" z="0.00" yaw="-90.0" />
        <distance value="48" />
        <frequency from="51" to="121" />
      </scenario>
    </scenarios>
  </route>
  <route id="27" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="0" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="100" fog_density="60" sun_altitude_angle="70" sun_azimuth_angle="47" />
    </weathers>
    <waypoints>
      <position x="613.61" y="-702.88" z="0.00" />
      <position x="588.61" y="-702.88" z="0.00" />
      <position x="563.61" y="-702.88" z="0.00" />
      <position x="535.61" y="-702.88" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="609.61" y="-702.88" z="0.00" yaw="180.0" />
        <distance value="44" />
        <crossing_angle value="-6" />
      </scenario>
    </scenarios>
  </route>
  <route id="28" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="10" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="30" fog_density="3" sun_altitude_angle="-90" sun_azimuth_angle="16" />
    </weathers>
    <waypoints>
      <position x="473.84" y="-267.60" z="0.00" />
      <position x="470.90" y="-292.74" z="0.00" />
      <position x="463.46" y="-316.83" z="0.00" />
      <position x="457.48" y="-340.71" z="0.00" />
      <position x="456.12" y="-354.44" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="473.69" y="-271.65" z="0.00" yaw="-93.0" />
      </scenario>
    </scenarios>
  </route>
  <route id="29" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="100" fog_density="30" sun_altitude_angle="30" sun_azimuth_angle="49" />
    </weathers>
    <waypoints>
      <position x="1042.41" y="-702.88" z="0.00" />
      <position x="1017.41" y="-702.88" z="0.00" />
      <position x="992.41" y="-702.88" z="0.00" />
      <position x="988.41" y="-702.88" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="ParkingExit_1" type="ParkingExit">
        <trigger_point x="1042.41" y="-702.88" z="0.00" yaw="180.0" />
        <front_vehicle_distance value="12" />
        <behind_vehicle_distance value="12" />
      </scenario>
    </scenarios>
  </route>
  <route id="30" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="80" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="30" fog_density="0" sun_altitude_angle="45" sun_azimuth_angle="181" />
    </weathers>
    <waypoints>
      <position x="465.87" y="-297.71" z="0.00" />
      <position x="469.83" y="-273.42" z="0.00" />
      <position x="470.12" y="-255.56" z="0.00" />
      <position x="486.83" y="-238.12" z="0.00" />
      <position x="511.83" y="-238.12" z="0.00" />
      <position x="524.83" y="-238.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="PedestrianCrossing_1" type="PedestrianCrossing">
        <trigger_point x="466.81" y="-293.88" z="0.00" yaw="77.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="31" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="0" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="100" fog_density="3" sun_altitude_angle="30" sun_azimuth_angle="195" />
    </weathers>
    <waypoints>
      <position x="1171.88" y="-422.27" z="0.00" />
      <position x="1171.88" y="-447.27" z="0.00" />
      <position x="1171.88" y="-465.27" z="0.00" />
      <position x="1154.16" y="-486.88" z="0.00" />
      <position x="1129.16" y="-486.88" z="0.00" />
      <position x="1116.16" y="-486.88" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="1171.88" y="-426.27" z="0.00" yaw="-90.0" />
      </scenario>
    </scenarios>
  </route>
  <route id="32" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="40" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="100" fog_density="30" sun_altitude_angle="15" sun_azimuth_angle="196" />
    </weathers>
    <waypoints>
      <position x="187.54" y="-68.13" z="0.00" />
      <position x="163.82" y="-74.87" z="0.00" />
      <position x="160.14" y="-76.31" z="0.00" />
      <position x="151.90" y="-84.13" z="0.00" />
      <position x="131.33" y="-96.56" z="0.00" />
      <position x="120.80" y="-104.96" z="0.00" />
      <position x="110.43" y="-109.59" z="0.00" />
      <position x="94.66" y="-128.55" z="0.00" />
      <position x="84.90" y="-144.56" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="SequentialLaneChange_1" type="SequentialLaneChange">
        <trigger_point x="183.67" y="-68.95" z="0.00" yaw="-167.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="33" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="40" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="60" fog_density="30" sun_altitude_angle="45" sun_azimuth_angle="144" />
    </weathers>
    <waypoints>
      <position x="743.68" y="-702.88" z="0.00" />
      <position x="718.68" y="-702.88" z="0.00" />
      <position x="700.68" y="-702.88" z="0.00" />
      <position x="684.12" y="-686.67" z="0.00" />
      <position x="684.12" y="-661.67" z="0.00" />
      <position x="684.12" y="-648.67" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurn_1" type="SignalizedJunctionLeftTurn">
        <trigger_point x="739.68" y="-702.88" z="0.00" yaw="180.0" />
        <flow_speed value="11" />
        <source_dist_interval from="20" to="51" />
      </scenario>
    </scenarios>
  </route>
  <route id="34" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="10" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="100" fog_density="3" sun_altitude_angle="-10" sun_azimuth_angle="348" />
    </weathers>
    <waypoints>
      <position x="998.41" y="-702.88" z="0.00" />
      <position x="973.41" y="-702.88" z="0.00" />
      <position x="955.41" y="-702.88" z="0.00" />
      <position x="937.12" y="-684.66" z="0.00" />
      <position x="937.12" y="-659.66" z="0.00" />
      <position x="937.12" y="-646.66" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurnEnterFlow_1" type="SignalizedJunctionLeftTurnEnterFlow">
        <trigger_point x="994.41" y="-702.88" z="0.00" yaw="180.0" />
        <flow_speed value="15" />
        <source_dist_interval from="27" to="62" />
      </scenario>
    </scenarios>
  </route>
  <route id="35" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="30" precipitation_deposits="30" wetness="30" wind_intensity="100" fog_density="10" sun_altitude_angle="45" sun_azimuth_angle="119" />
    </weathers>
    <waypoints>
      <position x="684.12" y="-758.68" z="0.00" />
      <position x="684.12" y="-733.68" z="0.00" />
      <position x="684.12" y="-715.68" z="0.00" />
      <position x="671.67" y="-702.88" z="0.00" />
      <position x="646.67" y="-702.88" z="0.00" />
      <position x="633.67" y="-702.88" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionRightTurn_1" type="SignalizedJunctionRightTurn">
        <trigger_point x="684.12" y="-754.68" z="0.00" yaw="90.0" />
        <flow_speed value="16" />
        <source_dist_interval from="29" to="71" />
      </scenario>
    </scenarios>
  </route>
  <route id="36" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="10" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" fog_density="60" sun_altitude_angle="70" sun_azimuth_angle="2" />
    </weathers>
    <waypoints>
      <position x="1318.12" y="-500.36" z="0.00" />
      <position x="1318.12" y="-475.36" z="0.00" />
      <position x="1318.12" y="-450.36" z="0.00" />
      <position x="1318.12" y="-425.36" z="0.00" />
      <position x="1318.12" y="-400.36" z="0.00" />
      <position x="1318.12" y="-375.36" z="0.00" />
      <position x="1318.12" y="-350.36" z="0.00" />
      <position x="1318.12" y="-329.36" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="1318.12" y="-496.36" z="0.00" yaw="90.0" />
        <distance value="62" />
      </scenario>
    </scenarios>
  </route>
  <route id="37" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="80" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" fog_density="60" sun_altitude_angle="-10" sun_azimuth_angle="274" />
    </weathers>
    <waypoints>
      <position x="220.59" y="-423.74" z="0.00" />
      <position x="218.07" y="-448.37" z="0.00" />
      <position x="217.88" y="-466.29" z="0.00" />
      <position x="230.17" y="-479.38" z="0.00" />
      <position x="255.17" y="-479.38" z="0.00" />
      <position x="268.17" y="-479.38" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="T_Junction_1" type="T_Junction">
        <trigger_point x="219.99" y="-427.66" z="0.00" yaw="-98.2" />
      </scenario>
    </scenarios>
  </route>
  <route id="38" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" fog_density="100" sun_altitude_angle="-10" sun_azimuth_angle="260" />
    </weathers>
    <waypoints>
      <position x="745.08" y="-245.49" z="0.00" />
      <position x="720.63" y="-242.13" z="0.00" />
      <position x="702.75" y="-241.88" z="0.00" />
      <position x="687.88" y="-256.15" z="0.00" />
      <position x="687.88" y="-281.15" z="0.00" />
      <position x="687.88" y="-294.15" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="VanillaNonSignalizedTurn_1" type="VanillaNonSignalizedTurn">
        <trigger_point x="741.21" y="-244.70" z="0.00" yaw="169.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="39" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="70" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="100" fog_density="0" sun_altitude_angle="70" sun_azimuth_angle="207" />
    </weathers>
    <waypoints>
      <position x="465.87" y="-297.71" z="0.00" />
      <position x="469.83" y="-273.42" z="0.00" />
      <position x="470.12" y="-255.56" z="0.00" />
      <position x="486.83" y="-238.12" z="0.00" />
      <position x="511.83" y="-238.12" z="0.00" />
      <position x="524.83" y="-238.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="VanillaNonSignalizedTurnEncounterStopsign_1" type="VanillaNonSignalizedTurnEncounterStopsign">
        <trigger_point x="466.81" y="-293.88" z="0.00" yaw="77.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="40" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="10" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="100" fog_density="100" sun_altitude_angle="2" sun_azimuth_angle="116" />
    </weathers>
    <waypoints>
      <position x="940.88" y="-422.02" z="0.00" />
      <position x="940.88" y="-447.02" z="0.00" />
      <position x="940.88" y="-465.02" z="0.00" />
      <position x="954.45" y="-479.38" z="0.00" />
      <position x="979.45" y="-479.38" z="0.00" />
      <position x="992.45" y="-479.38" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="VanillaSignalizedTurnEncounterGreenLight_1" type="VanillaSignalizedTurnEncounterGreenLight">
        <trigger_point x="940.88" y="-426.02" z="0.00" yaw="-90.0" />
      </scenario>
    </scenarios>
  </route>
  <route id="41" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="70" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" fog_density="3" sun_altitude_angle="15" sun_azimuth_angle="265" />
    </weathers>
    <waypoints>
      <position x="998.23" y="-486.88" z="0.00" />
      <position x="973.23" y="-486.88" z="0.00" />
      <position x="955.23" y="-486.88" z="0.00" />
      <position x="937.12" y="-465.55" z="0.00" />
      <position x="937.12" y="-440.55" z="0.00" />
      <position x="937.12" y="-427.55" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="VanillaSignalizedTurnEncounterRedLight_1" type="VanillaSignalizedTurnEncounterRedLight">
        <trigger_point x="994.23" y="-486.88" z="0.00" yaw="180.0" />
      </scenario>
    </scenarios>
  </route>
  <route id="42" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="70" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="30" fog_density="2" sun_altitude_angle="45" sun_azimuth_angle="24" />
    </weathers>
    <waypoints>
      <position x="1067.55" y="-238.12" z="0.00" />
      <position x="1092.55" y="-238.12" z="0.00" />
      <position x="1117.55" y="-238.12" z="0.00" />
      <position x="1142.71" y="-238.24" z="0.00" />
      <position x="1165.33" y="-250.65" z="0.00" />
      <position x="1170.86" y="-262.04" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleOpensDoorTwoWays_1" type="VehicleOpensDoorTwoWays">
        <trigger_point x="1071.55" y="-238.12" z="0.00" yaw="-0.0" />
        <distance value="68" />
        <frequency from="49" to="114" />
      </scenario>
    </scenarios>
  </route>
  <route id="43" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="80" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="100" fog_density="2" sun_altitude_angle="90" sun_azimuth_angle="252" />
    </weathers>
    <waypoints>
      <position x="745.08" y="-245.49" z="0.00" />
      <position x="720.63" y="-242.13" z="0.00" />
      <position x="702.75" y="-241.88" z="0.00" />
      <position x="687.88" y="-256.15" z="0.00" />
      <position x="687.88" y="-281.15" z="0.00" />
      <position x="687.88" y="-294.15" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="741.21" y="-244.70" z="0.00" yaw="169.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="44" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="10" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="60" fog_density="3" sun_altitude_angle="-90" sun_azimuth_angle="22" />
    </weathers>
    <waypoints>
      <position x="214.12" y="-546.71" z="0.00" />
      <position x="214.12" y="-521.71" z="0.00" />
      <position x="214.12" y="-503.71" z="0.00" />
      <position x="230.42" y="-483.12" z="0.00" />
      <position x="255.42" y="-483.12" z="0.00" />
      <position x="268.42" y="-483.12" z="0.00" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoutePedestrian_1" type="VehicleTurningRoutePedestrian">
        <trigger_point x="214.12" y="-542.71" z="0.00" yaw="90.0" />
      </scenario>
    </scenarios>
  </route>
  <route id="45" town="TownCounty">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="100" fog_density="10" sun_altitude_angle="30" sun_azimuth_angle="252" />
    </weathers>
    <waypoints>
      <position x="136.70" y="-786.11" z="0.00" />
      <position x="158.55" y="-797.53" z="0.00" />
      <position x="182.00" y="-805.17" z="0.00" />
      <position x="206.39" y="-808.81" z="0.00" />
      <position x="231.26" y="-809.12" z="0.00" />
      <position x="256.26" y="-809.12" z="0.00" />
      <position x="281.26" y="-809.12" z="0.00" />
      <position x="306.26" y="-809.12" z="0.39" />
      <position x="331.26" y="-809.12" z="1.42" />
      <position x="355.26" y="-809.12" z="2.78" />
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="140.06" y="-788.18" z="0.00" yaw="-30.8" />
        <distance value="99" />
      </scenario>
    </scenarios>
  </route>
</routes>
